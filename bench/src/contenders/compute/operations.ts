// The calls that are timed, through the public API with every check on.
import {
  argmax,
  argsort,
  bincount,
  filter,
  filterSync,
  map,
  Random,
  scan,
  sort,
  sum,
  topk,
} from '@cuda-ts/compute';
import type { DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import type { Operation } from './problem.js';

type Floats = StridedMemoryView<'float32'>;

/** See `fillInputs` in native/compute/data.cuh. All but `bias`, which is a row, have one shape. */
export interface Arrays {
  readonly x: Floats;
  readonly y: Floats;
  readonly bias: Floats;
  readonly steps: Floats;
  readonly bytes: StridedMemoryView<'int32'>;
  readonly into: Floats;
}

/** What a call made. If it gives nothing, its result is in `into`. */
export type Made =
  | DeviceArray
  | { readonly values: DeviceArray; readonly count: DeviceArray }
  | { readonly values: DeviceArray; readonly indices: DeviceArray }
  | undefined;

const random = new Random(1);
const saxpy = (x: number, y: number, a: number): number => a * x + y;
const add = (x: number, y: number): number => x + y;
const isPositive = (x: number): boolean => x > 0;
/** No cache has seen this limit, and no element reaches it. */
const newImports = (): { limit: number } => ({ limit: 2 + Math.random() });

export const operations: Record<
  Exclude<Operation, 'diskCache'>,
  (stream: Stream, arrays: Arrays) => Made
> = {
  copy: (stream, { x, into }) => void stream.copy(x, into),
  map: (stream, { x, y, into }) => void map(stream, [x, y, 2], saxpy, { into }),
  addBias: (stream, { x, bias, into }) => void map(stream, [x, bias], add, { into }),
  sum: (stream, { steps }) => sum(stream, steps),
  sumRows: (stream, { steps }) => sum(stream, steps, { axis: 1 }),
  sumColumns: (stream, { steps }) => sum(stream, steps, { axis: 0 }),
  argmax: (stream, { x }) => argmax(stream, x),
  scan: (stream, { steps }) => scan(stream, steps),
  scanColumns: (stream, { steps }) => scan(stream, steps, { axis: 0 }),
  sort: (stream, { x }) => sort(stream, x),
  argsort: (stream, { x }) => argsort(stream, x),
  filterPadded: (stream, { x }) => filter.padded(stream, x, isPositive),
  filter: (stream, { x }) => filterSync(stream, x, isPositive),
  bincount: (stream, { bytes }) => bincount(stream, bytes, { bins: 256 }),
  topk: (stream, { x }) => topk(stream, x, 10),
  normal: (stream, { into }) => void random.normal(stream, into.shape, 'float32', { into }),
  newOperator(stream, { x, y, into }) {
    const imports = newImports();
    map(stream, [x, y], (x, y, gpu) => (x > gpu.imports.limit ? 0 : 2 * x + y), { into, imports });
    return undefined;
  },
  newPredicate: (stream, { x }) =>
    filter.padded(stream, x, (x, gpu) => x > 0 && x < gpu.imports.limit, { imports: newImports() }),
};
