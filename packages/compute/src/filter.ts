import type { DeviceArray, DType, Stream, WorkTarget } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Element } from './engine/element.js';
import type { Expression } from './engine/expression.js';
import { type Job, optionNames, run } from './engine/job.js';
import { checkInput, indexElement } from './engine/operands.js';
import { isOperator, operatorOptions, refuseOperatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { checkBroadcasts } from './engine/shapes.js';
import { compact, keptIf, keptWhere, positionsOf, type Rest } from './select/compact.js';
import { exact, exactSync, type Padded, padded, type Selection } from './select/selection.js';
import type {
  IndexName,
  IndexOptions,
  Input,
  Item,
  NumericName,
  Operator,
  OperatorOptions,
  Or,
} from './types.js';

/** Which elements to keep: a predicate, or a mask that broadcasts to their shape. Truthy ones are kept. */
export type Keep<D extends DType, Imports = object> =
  Operator<[value: Item<D>], unknown, Imports> | Input<NumericName>;

/** An array whose length did not wait for the data, with the length that it should have had. */
export interface Counted<D extends DType> {
  /** It has one axis, and as many elements as the input. */
  readonly values: DeviceArray<D>;
  /** How many at the front are the result. Its shape is `[]`. */
  readonly count: DeviceArray<IndexName>;
}

function compacted(job: Job, candidates: Expression, { dtype }: Element, rest: Rest): Padded {
  const size = sizeOf(candidates.shape);
  const [values, count] = [job.result([size], dtype), job.result([], indexElement(size).dtype)];
  compact(job, candidates, rest, values, count);
  return { values, count };
}

function kept(job: Job, x: unknown, keep: unknown, options: OperatorOptions, rest: Rest): Padded {
  const input = checkInput('x', x);
  const { element } = input.form;
  if (isOperator(keep)) return compacted(job, keptIf(input, keep, options), element, rest);
  const mask = checkInput('keep', keep, 'a function, C++ in cpp`…`, or a mask in CUDA memory');
  refuseOperatorOptions(options, 'with a mask');
  checkBroadcasts('keep', mask.shape, input.shape);
  return compacted(job, keptWhere('keep', input, mask), element, rest);
}

const filterOptions = optionNames(...operatorOptions);

function filtering(x: unknown, keep: unknown, options: OperatorOptions): Selection {
  return {
    name: 'filter',
    ...(isOperator(keep) ? { inputs: [x], setting: keep } : { inputs: [x, keep] }),
    options,
    known: filterOptions,
    queue: (job, isPadded) => kept(job, x, keep, options, isPadded ? 0 : 'unset'),
  };
}

/**
 * The elements that are kept, in C order. To compare with a number that changes, make the mask with {@link lazy}.
 * @example
 * ```ts
 * const big = await filter(stream, x, (v) => v > 0.5);
 * ```
 * @see docs/algorithms.md
 */
export function filter<D extends DType, const Imports extends object = object>(
  stream: Stream,
  x: Input<D>,
  keep: NoInfer<Keep<D, Imports>>,
  options: OperatorOptions<Imports> = {},
): Promise<DeviceArray<D>> {
  return exact(stream, filtering(x, keep, options));
}

/** The blocking version of {@link filter}. */
export function filterSync<D extends DType, const Imports extends object = object>(
  stream: Stream,
  x: Input<D>,
  keep: NoInfer<Keep<D, Imports>>,
  options: OperatorOptions<Imports> = {},
): DeviceArray<D> {
  return exactSync(stream, filtering(x, keep, options));
}

/** Does not wait for the length, and so works in a graph. Zeros follow the values. */
filter.padded = <D extends DType, const Imports extends object = object>(
  target: WorkTarget,
  x: Input<D>,
  keep: NoInfer<Keep<D, Imports>>,
  options: OperatorOptions<Imports> = {},
): Counted<D> => padded(target, filtering(x, keep, options));
/** Compiles for such a call in any of its forms, off the event loop. */
filter.prepare = preparing(filter.padded);

/** The elements that are kept and then the others, both in C order. `count` is how many are kept. */
export function partition<D extends DType, const Imports extends object = object>(
  target: WorkTarget,
  x: Input<D>,
  keep: NoInfer<Keep<D, Imports>>,
  options: OperatorOptions<Imports> = {},
): Counted<D> {
  return run('partition', target, options, filterOptions, (job) =>
    kept(job, x, keep, options, 'others'),
  );
}
/** Compiles for such a call, off the event loop. */
partition.prepare = preparing(partition);

const nonzeroOptions = optionNames('indexDType');

function finding(x: unknown, options: IndexOptions<unknown>): Selection {
  const queue = (job: Job, isPadded: boolean): Padded => {
    const input = checkInput('x', x);
    const index = indexElement(sizeOf(input.shape) - 1, options);
    return compacted(job, positionsOf(input, index), index, isPadded ? 0 : 'unset');
  };
  return { name: 'nonzero', inputs: [x], options, known: nonzeroOptions, queue };
}

/** The indices of the truthy elements, into all of them in C order. As in JavaScript, NaN is not truthy. */
export function nonzero<const I extends IndexName = never>(
  stream: Stream,
  x: Input<NumericName>,
  options: IndexOptions<I> = {},
): Promise<DeviceArray<NoInfer<Or<I, IndexName>>>> {
  return exact(stream, finding(x, options));
}

/** The blocking version of {@link nonzero}. */
export function nonzeroSync<const I extends IndexName = never>(
  stream: Stream,
  x: Input<NumericName>,
  options: IndexOptions<I> = {},
): DeviceArray<NoInfer<Or<I, IndexName>>> {
  return exactSync(stream, finding(x, options));
}

/** Does not wait for the length, and so works in a graph. Zeros follow the indices. */
nonzero.padded = <const I extends IndexName = never>(
  target: WorkTarget,
  x: Input<NumericName>,
  options: IndexOptions<I> = {},
): Counted<NoInfer<Or<I, IndexName>>> => padded(target, finding(x, options));
/** Compiles for such a call in any of its forms, off the event loop. */
nonzero.prepare = preparing(nonzero.padded);
