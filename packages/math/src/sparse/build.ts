// Makes compressed rows from what a user has: checks the indices, sorts them, and sums duplicates.
import type { DeviceArray, ObjectCode, Stream, StridedMemoryView } from '@cuda-ts/core';
import { outOfRange, wrongValue } from '@cuda-ts/core/arguments';
import { perform, type Steps } from '@cuda-ts/core/steps';
import { download, onNewStream, withSnapshots } from '../engine/background.js';
import type { Job } from '../engine/job.js';
import { launchOver, loadKernels } from '../engine/kernels.js';
import type { FloatName } from '../types.js';
import { indexTypes, type Source } from './arguments.js';
import { Csr } from './csr.js';
import { sharedHandle } from './handles.js';
import { type Keyed, sortByKey } from './sort.js';

type Indices = DeviceArray<'int32'>;

const mergeBlock = 1024;
const noneWrong = 2 ** 32 - 1;

/** Of the indices below `extent`. */
function bitsFor(extent: number): number {
  return 32 - Math.clz32(Math.max(extent - 1, 0));
}

function upload(job: Job<Stream>, data: StridedMemoryView | Int32Array): Steps<DeviceArray> {
  const { target } = job;
  return perform({
    block: () => job.adopt(target.uploadSync(data as Int32Array)),
    start: async () => job.adopt(await target.upload(data as Int32Array)),
  });
}

class Builder {
  readonly #job: Job<Stream>;
  readonly #kernels: ObjectCode;
  readonly #shape: readonly [number, number];

  constructor(job: Job<Stream>, kernels: ObjectCode, shape: readonly [number, number]) {
    [this.#job, this.#kernels, this.#shape] = [job, kernels, shape];
  }

  /** As int32, each below `limit`. */
  *narrowed(what: string, indices: DeviceArray, limit: number): Steps<Indices> {
    const narrowed = this.#job.temporary(indices.shape, 'int32');
    const type = indexTypes.indexOf(indices.dtype as never);
    const wrong = yield* this.#firstWrong('narrow_indices', indices, type, limit, narrowed);
    if (!wrong) return narrowed;
    const expected = limit > 0 ? `from 0 to ${limit - 1}` : 'left out, as the matrix is empty';
    throw outOfRange(`${what}[${wrong.position}]`, expected, wrong.value);
  }

  /** The row of each of `count` entries. */
  *expanded(rowOffsets: DeviceArray, count: number): Steps<Indices> {
    const offsets = yield* this.narrowed('rowOffsets', rowOffsets, count + 1);
    const wrong = yield* this.#firstWrong('check_offsets', offsets, count);
    if (wrong) {
      const expected = `part of a rise from 0 to the number of values, ${count}`;
      throw wrongValue(`rowOffsets[${wrong.position}]`, expected, wrong.value);
    }
    const rows = this.#job.temporary([count], 'int32');
    this.#launch('rows_from_offsets', rows, offsets, this.#shape[0]);
    return rows;
  }

  /** It closes `rows` and `columns`. */
  sorted(rows: Indices, columns: Indices): Steps<Keyed> {
    const [job, [height, width]] = [this.#job, this.#shape];
    const keyed = [
      job.temporary(rows.shape, 'uint64'),
      job.temporary(rows.shape, 'int32'),
    ] as const;
    this.#launch('make_keys', keyed[0], rows, columns, bitsFor(width), keyed[1]);
    for (const array of [rows, columns]) array.close();
    return sortByKey(job, keyed, bitsFor(height) + bitsFor(width));
  }

  *merged([keys, positions]: Keyed, values: DeviceArray<FloatName>): Steps<Csr> {
    const [job, kernels, { size }] = [this.#job, this.#kernels, keys];
    const launch = (name: string, ...rest: unknown[]): void => {
      const config = { grid: Math.ceil(size / mergeBlock), block: mergeBlock };
      if (size > 0) job.target.launch(kernels.getKernel(name), config, keys, size, ...rest);
    };
    const counts = job.temporary([Math.ceil(size / mergeBlock)], 'int32');
    launch('count_places', counts);
    let total = 0;
    // The host needs the total in any case, and there is only one count for each block.
    const starts = (yield* download<Int32Array>(job.target, counts)).map(
      (count) => (total += count) - count,
    );
    const [height, width] = this.#shape;
    const [offsets, indices] = [job.result([height + 1], 'int32'), job.result([total], 'int32')];
    const [sums, rows] = [job.result([total], values.dtype), job.temporary([total], 'int32')];
    launch(
      'merge',
      bitsFor(width),
      positions,
      values,
      yield* upload(job, starts),
      rows,
      indices,
      sums,
    );
    this.#launch('offsets_from_rows', offsets, rows, total);
    return new Csr(
      height,
      width,
      offsets,
      indices,
      sums,
      yield* this.#laneBits(offsets, total),
      kernels,
    );
  }

  /**
   * Gives a row as many threads, up to 16, as leave each two entries of an average row. Undefined if
   * a thread would then have more than 64 entries of the longest.
   */
  *#laneBits(offsets: Indices, total: number): Steps<number | undefined> {
    const mean = total / Math.max(this.#shape[0], 1);
    const bits = Math.min(Math.floor(Math.log2(Math.max(mean / 2, 1))), 4);
    return (yield* this.#firstWrong('find_long_row', offsets, 64 << bits)) ? undefined : bits;
  }

  #launch(name: string, first: DeviceArray, ...rest: unknown[]): void {
    launchOver(
      this.#job.target,
      this.#kernels.getKernel(name),
      first.size,
      first,
      first.size,
      ...rest,
    );
  }

  /** Runs a kernel that checks each element of `array`. */
  *#firstWrong(
    name: string,
    array: DeviceArray,
    ...rest: unknown[]
  ): Steps<{ position: number; value: unknown } | undefined> {
    const { target } = this.#job;
    const first = this.#job.temporary([1], 'uint32');
    target.fill(first, noneWrong);
    this.#launch(name, array, ...rest, first);
    const [position = noneWrong] = yield* download<Uint32Array>(target, first);
    if (position === noneWrong) return undefined;
    const [value] = yield* download<unknown[]>(
      target,
      array.slice({ start: position, stop: position + 1 }),
    );
    return { position, value };
  }
}

export function build(stream: Stream, { shape, arrays, isCompressed }: Source): Steps<Csr> {
  const onDevice = arrays.filter((array) => array.memoryKind !== 'host');
  function* steps(job: Job<Stream>, copies: DeviceArray[]): Steps<Csr> {
    const inputs: DeviceArray[] = [];
    for (const array of arrays)
      inputs.push(copies[onDevice.indexOf(array)] ?? (yield* upload(job, array)));
    const [first, second, values] = inputs as [DeviceArray, DeviceArray, DeviceArray<FloatName>];
    const kernels = yield* loadKernels(stream.device, 'sparse', { T: values.dtype });
    yield* sharedHandle(stream.device);
    const builder = new Builder(job, kernels, shape);
    const rows = yield* isCompressed
      ? builder.expanded(first, values.size)
      : builder.narrowed('rows', first, shape[0]);
    const columns = yield* builder.narrowed('columns', second, shape[1]);
    return yield* builder.merged(yield* builder.sorted(rows, columns), values);
  }
  return withSnapshots(stream, onDevice, (copies, priority) =>
    onNewStream(stream.device, priority, (job) => steps(job, copies)),
  );
}
