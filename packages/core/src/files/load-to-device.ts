import { cuMemcpyAsync } from '@cuda-ts/bindings/driver';
import type { Stream } from '@cuda-ts/core';
import { Allocation } from '../allocation/allocation.js';
import { releaseOrWarn } from '../common/lifetime.js';
import type { Steps } from '../common/steps.js';
import { usableStreamOf } from '../context/cuda-object.js';
import { type DeviceArray, newArray } from '../memory/device-array.js';
import { deviceAllocator } from '../memory/resources/choose.js';
import { after, copyOnPrivateStream } from '../transfer/pipeline.js';
import { shareEventLoop } from '../transfer/turns.js';
import { isDense } from '../views/layout.js';
import { type Region, regionOf } from '../views/region.js';
import { endOf, packedEnd } from '../work/copy.js';
import { toNativeOrder } from './byte-order.js';
import { chunksOf, type FileChunk, readUnit } from './chunks.js';
import type { InputFile } from './input-file.js';
import { inPinnedSlots, type PinnedSlot, readSlots } from './slots.js';
import { inFileOrder, type Wanted } from './stored-array.js';

interface Target extends Wanted {
  /** Where the file's bytes go, as they lie there. */
  readonly address: bigint;
}

function* readChunk(file: InputFile, chunk: FileChunk<Target>, slot: PinnedSlot): Steps<void> {
  const { bytes, address, stream } = slot;
  yield* file.readInto(bytes.subarray(0, chunk.length), chunk.position);
  for (const { array, start, length } of chunk.pieces) {
    yield* toNativeOrder(array.type, bytes.subarray(start, start + length));
  }
  yield* shareEventLoop();
  stream.context.run(() => {
    for (const { array, offset, start, length } of chunk.pieces) {
      cuMemcpyAsync(array.address + BigInt(offset), address + BigInt(start), length, stream.handle);
    }
  });
  yield* stream.untilDone();
}

/** Ends when the elements are on the device, where any stream can use them. */
export function* loadToDevice(
  on: Stream,
  file: InputFile,
  wanted: readonly Wanted[],
  onChunk: (byteLength: number) => void,
): Steps<DeviceArray[]> {
  const stream = usableStreamOf(on);
  const { context } = stream;
  const arrays: DeviceArray[] = [];
  const targets: Target[] = [];
  const scratches: Allocation[] = [];
  const transposes: Steps<void>[] = [];
  try {
    for (const array of wanted) {
      yield* shareEventLoop();
      stream.refuseIfCaptured();
      const { shape, type } = array.result;
      arrays.push(newArray(stream, shape, type.dtype, deviceAllocator(on.device, on)));
      const to = endOf(regionOf(arrays.at(-1)) as Region, inFileOrder(array));
      const { itemSize } = array.type;
      if (isDense(to.layout, itemSize)) {
        targets.push({ ...array, address: to.base });
        continue;
      }
      // The GPU transposes much faster than the CPU.
      const scratch = new Allocation(stream, array.byteLength);
      scratches.push(scratch);
      targets.push({ ...array, address: scratch.address });
      const from = packedEnd(scratch.address, to.layout.shape, itemSize);
      transposes.push(copyOnPrivateStream(context, from, to, itemSize));
    }
    const chunks = chunksOf(targets, readUnit);
    const reading = inPinnedSlots(context, readSlots, chunks, function* (chunk, slot) {
      yield* readChunk(file, chunk, slot);
      onChunk(chunk.length);
    });
    // Until the stream reaches the allocations, their memory may still be another array's.
    yield* after(stream, [reading, ...transposes], []);
    return arrays;
  } catch (error) {
    for (const array of arrays) releaseOrWarn(() => array.close());
    throw error;
  } finally {
    for (const scratch of scratches) scratch.close();
  }
}
