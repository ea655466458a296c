import { owningForms } from './library.js';

/**
 * Takes a function that makes a handle, a plan or a descriptor of one of the math libraries, and
 * returns one that does the same, `.async` too. If a worker ends without having destroyed what that
 * made, it is destroyed for it, once the worker's streams are idle and its `.async` calls are over.
 *
 * It also takes `ncclCommInitRank` and its variants. Such a communicator is aborted before all else,
 * without waiting for any stream.
 * @see docs/bindings.md#objects-in-workers
 */
export function owned<Make extends (...args: never[]) => unknown>(make: Make): Make {
  const makeOwning = owningForms.get(make);
  if (makeOwning) return makeOwning() as Make;
  const given = typeof make === 'function' ? make.name || 'another function' : typeof make;
  const message = `owned: make must be a function such as cublasCreate or cufftPlan1d, but got ${given}`;
  throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' });
}
