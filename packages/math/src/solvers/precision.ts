// For the solvers that work in double precision on inputs of single.
import type { Steps } from '@cuda-ts/core/steps';
import { waitFor } from '../engine/background.js';
import { isComplex, type View } from '../engine/dtypes.js';
import { loadEpilogue, queueEpilogue, scaling } from '../engine/epilogue.js';
import type { FloatName } from '../types.js';
import type { Session } from './session.js';

export function doubleOf(dtype: FloatName): FloatName {
  return isComplex(dtype) ? 'complex128' : 'float64';
}

export function* converted(
  { job }: Session,
  view: View<FloatName>,
  dtype: FloatName,
): Steps<View<FloatName>> {
  if (view.dtype === dtype) return view;
  const kernel = yield* loadEpilogue(job.target.device, view.dtype, dtype);
  const copy = job.temporary(view.shape, dtype);
  queueEpilogue(job, kernel, view, copy, scaling(1));
  return copy;
}

/** Copies of the inputs in the session's dtype, after which it is on its own stream. */
export function* widened<const Inputs extends readonly View<FloatName>[]>(
  session: Session,
  inputs: Inputs,
): Steps<Inputs> {
  const copies: View<FloatName>[] = inputs.map((input) => session.job.copyOf(input));
  yield* waitFor(session.job.target);
  yield* session.moveToOwnStream();
  for (const [i, copy] of copies.entries())
    copies[i] = yield* converted(session, copy, session.dtype);
  return copies as never;
}
