// The public API, used as the README does, with every check on.
import {
  cuCtxGetDevice,
  cuCtxSetCurrent,
  CUtensorMapDataType,
  cuTensorMapEncodeTiled,
} from '@cuda-ts/bindings/driver';
import type { DeviceData, Kernel, LaunchConfig } from '@cuda-ts/core';
import { type Cases, serve, timed } from '../serve.js';
import { code, count, device, help, stream } from './gpu.js';

const size = 256;
const ones = (): DeviceData => stream.uploadSync(new Float32Array(size).fill(1));
const [x, y] = [ones(), ones()];
const k = stream.uploadSync(Int32Array.from({ length: size }, (_, i) => i + 1));
const [p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15] = Array.from(
  { length: 16 },
  ones,
);
const ints = Array.from({ length: 512 }, (_, i) => i);
const [nothing, saxpy] = [code.getKernel('nothing'), code.getKernel('saxpy')];
const [takesPointers, takesInts] = [code.getKernel('pointers'), code.getKernel('ints')];
const event = device.createEvent({ timing: false });
const follower = device.createStream();
const { address: matrix } = stream.allocate(64 * 64 * 4);
const float32 = CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
const [extents, strides, box, steps] = [[64, 64], [256], [16, 16], [1, 1]];

interface Launch {
  readonly kernel: Kernel;
  readonly config: LaunchConfig;
  readonly args: readonly unknown[];
}

// The configurations differ in form too, as they do across a program.
const mixed = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((n): Launch[] => [
  { kernel: code.getKernel(`scale${n}`), config: { grid: 1, block: 256 }, args: [2, x, y, size] },
  { kernel: code.getKernel(`offset${n}`), config: { block: 256, grid: 2 }, args: [k, -7] },
  {
    kernel: code.getKernel(`blend${n}`),
    config: { grid: [1, 1], block: [256, 1] },
    args: [1.5, 0.5, x],
  },
  {
    kernel: code.getKernel(`pick${n}`),
    config: { grid: 3, block: 256, sharedMemory: 0 },
    args: [k, 3, 2 ** 40, true],
  },
]);

function isUsable(memory: DeviceData & Disposable): number {
  using buffer = memory;
  help('fill', buffer, size, 7);
  help('check', buffer, size, 7);
  return count();
}

let ordinal = -1;
let tensorMap: Uint8Array | undefined;
const counted = (): number => count();

/** Core needs no current context, and so is timed with none. */
function withContext(batch: Cases[string]): Cases[string] {
  return async (calls) => {
    device.setCurrent();
    const result = await batch(calls);
    cuCtxSetCurrent(null);
    return result;
  };
}

await serve({
  launchMixed: timed((calls) => {
    for (let i = 0; i < calls; i++) {
      const { kernel, config, args } = mixed[i % 32] as Launch;
      stream.launch(kernel, config, ...args);
    }
  }, counted),
  launchNothing: timed((calls) => {
    for (let i = 0; i < calls; i++) stream.launch(nothing, { grid: 1, block: 256 });
  }, counted),
  launchSaxpy: timed((calls) => {
    for (let i = 0; i < calls; i++) stream.launch(saxpy, { grid: 1, block: 256 }, 2, x, y, size);
  }, counted),
  launchPointers: timed((calls) => {
    for (let i = 0; i < calls; i++)
      stream.launch(
        takesPointers,
        { grid: 1, block: 256 },
        p0,
        p1,
        p2,
        p3,
        p4,
        p5,
        p6,
        p7,
        p8,
        p9,
        p10,
        p11,
        p12,
        p13,
        p14,
        p15,
      );
  }, counted),
  launchInts: timed((calls) => {
    for (let i = 0; i < calls; i++) stream.launch(takesInts, { grid: 1, block: 256 }, ...ints);
  }, counted),
  launchAndWait: timed(async (calls) => {
    for (let i = 0; i < calls; i++) {
      stream.launch(saxpy, { grid: 1, block: 256 }, 2, x, y, size);
      await stream.done();
    }
  }, counted),
  launchAndWaitSync: timed((calls) => {
    for (let i = 0; i < calls; i++) {
      stream.launch(saxpy, { grid: 1, block: 256 }, 2, x, y, size);
      stream.sync();
    }
  }, counted),
  record: timed(
    (calls) => {
      for (let i = 0; i < calls; i++) stream.record(event);
    },
    (calls) => {
      help('late');
      follower.wait(stream.record(event));
      return calls * count(follower);
    },
  ),
  allocate: timed(
    (calls) => {
      for (let i = 0; i < calls; i++) stream.allocate(1024).close();
    },
    (calls) => calls * isUsable(stream.allocate(1024)),
  ),
  allocateArray: timed(
    (calls) => {
      for (let i = 0; i < calls; i++) stream.empty(size, 'uint32').close();
    },
    (calls) => calls * isUsable(stream.empty(size, 'uint32')),
  ),
  getDevice: withContext(
    timed(
      (calls) => {
        ordinal = -1;
        for (let i = 0; i < calls; i++) ordinal = cuCtxGetDevice();
      },
      (calls) => (ordinal === 0 ? calls : 0),
    ),
  ),
  encodeTensorMap: withContext(
    timed(
      (calls) => {
        tensorMap = undefined;
        for (let i = 0; i < calls; i++) {
          tensorMap = cuTensorMapEncodeTiled(
            float32,
            matrix,
            extents,
            strides,
            box,
            steps,
            0,
            0,
            0,
            0,
          );
        }
      },
      (calls) => (tensorMap?.some(Boolean) ? calls : 0),
    ),
  ),
});
