import type { DType, StridedMemoryView, ValueOf, WorkTarget } from '@cuda-ts/core';
import { checkAxis, checkBoolean, wrongValue } from '@cuda-ts/core/arguments';
import { optionNames } from './engine/job.js';
import { checkOffsets } from './engine/offsets.js';
import { askedElement, checkInput, outputOf } from './engine/operands.js';
import { operatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { storedContiguous } from './engine/store.js';
import { reductionBy, startingFrom } from './reduce/reducers.js';
import { scanInto } from './reduce/scanning.js';
import type { CombinedDType, Combiner, OperatorName } from './reductions.js';
import type {
  DTypeOfInto,
  Input,
  IntoOptions,
  OperatorOptions,
  Or,
  Output,
  SegmentOptions,
} from './types.js';

/** Options of the functions that take their operator as `op`. */
export interface CombineOptions<
  D extends DType,
  Op,
  To extends DType,
  Imports extends object,
  Into = never,
> extends OperatorOptions<Imports> {
  /** As for {@link reduce}, and `'sum'` by default. */
  readonly op?:
    | (Op & (OperatorName | object))
    | NoInfer<Combiner<Or<To, DTypeOfInto<Into, D>>, Imports>>
    | undefined;
  /** The result's. By default that of the reduction with this operator. */
  readonly dtype?: To | undefined;
}

/** Options of {@link scan}. */
export interface ScanOptions<
  D extends DType = DType,
  Op = unknown,
  To extends DType = DType,
  Into = StridedMemoryView,
  Imports extends object = object,
>
  extends CombineOptions<D, Op, To, Imports, Into>, SegmentOptions, IntoOptions<Into> {
  /** The last by default. */
  readonly axis?: number | undefined;
  /** Leaves each element out of its own result. With a function, this needs `initial`. */
  readonly exclusive?: boolean | undefined;
  /** A value that comes before each row or segment. */
  readonly initial?:
    NoInfer<ValueOf<Or<To, DTypeOfInto<Into, CombinedDType<D, Op>>>, bigint | number>> | undefined;
}

const scanOptions = optionNames(
  'op',
  'exclusive',
  'initial',
  'axis',
  'offsets',
  'dtype',
  'into',
  ...operatorOptions,
);

/**
 * The running sums, or the running results of `op`. Floats give the same bits on every run.
 * @example
 * ```ts
 * const starts = scan(stream, lengths, { exclusive: true });
 * ```
 * @see docs/algorithms.md
 */
export function scan<
  D extends DType,
  const Op = 'sum',
  const To extends DType = never,
  Into extends StridedMemoryView = never,
  const Imports extends object = object,
>(
  target: WorkTarget,
  x: Input<D>,
  options: ScanOptions<D, Op, To, Into, Imports> = {},
): NoInfer<Output<Into, Or<To, CombinedDType<D, Op>>>> {
  return runOrReplay(target, { name: 'scan', inputs: [x], options, known: scanOptions }, (job) => {
    const input = checkInput('x', x);
    const { op = 'sum', initial } = options;
    const along =
      checkOffsets(options, input) ?? checkAxis('axis', options.axis ?? -1, input.shape);
    const isExclusive = checkBoolean('exclusive', options.exclusive ?? false);
    const reduction = startingFrom(initial, reductionBy(op, input, askedElement(options), options));
    if (isExclusive && typeof op !== 'string' && initial === undefined) {
      throw wrongValue('initial', 'given for an exclusive scan with an operator of yours', initial);
    }
    const output = outputOf(job, options.into, input.shape, reduction.reducer.result);
    scanInto(
      job,
      reduction,
      typeof along === 'number' ? along : storedContiguous(job, along),
      isExclusive,
      output,
    );
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
scan.prepare = preparing(scan);
