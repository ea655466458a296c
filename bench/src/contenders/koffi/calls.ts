// Each kernel's arguments are packed once, which is the least that a launch through koffi can cost.
import { type Cases, serve, timed } from '../serve.js';
import {
  addressOf,
  allocate,
  check,
  count,
  create,
  createStream,
  cuMemAllocAsync,
  cuMemFreeAsync,
  cuStreamSynchronize,
  declare,
  help,
  kernel,
  launch,
  stream,
  version,
  word,
} from './gpu.js';

const size = 256;
const oneAsFloat = 0x3f800000;

function filled(first: number): BigUint64Array {
  const address = allocate(4 * size);
  help('fill', address, size, first);
  return BigUint64Array.of(address);
}

const [x, y, k] = [filled(oneAsFloat), filled(0), filled(1)];
const saxpyArguments = [Float32Array.of(2), x, y, BigUint64Array.of(BigInt(size))];
type Launch = [kernel: bigint, grid: number, args: ArrayBufferView[]];
const mixed = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((n): Launch[] => [
  [kernel(`scale${n}`), 1, saxpyArguments],
  [kernel(`offset${n}`), 2, [k, Int32Array.of(-7)]],
  [kernel(`blend${n}`), 1, [Float64Array.of(1.5), Float64Array.of(0.5), x]],
  [kernel(`pick${n}`), 3, [k, Uint8Array.of(3), BigInt64Array.of(2n ** 40n), Uint8Array.of(1)]],
]);
const saxpy = kernel('saxpy');
const counted = (): number => count();

function launches(name: string, args: ArrayBufferView[] | null): Cases[string] {
  const loaded = kernel(name);
  return timed((calls) => {
    for (let i = 0; i < calls; i++) launch(loaded, 1, args);
  }, counted);
}

const cuEventRecord = declare('cuEventRecord', word, word);
const cuStreamWaitEvent = declare('cuStreamWaitEvent', word, word, 'uint32_t');
const cuCtxGetDevice = declare('cuCtxGetDevice', 'void*');
const cuTensorMapEncodeTiled = declare(
  'cuTensorMapEncodeTiled',
  'void*',
  'int',
  'uint32_t',
  word,
  'uint64_t*',
  'uint64_t*',
  'uint32_t*',
  'uint32_t*',
  'int',
  'int',
  'int',
  'int',
);
const [withoutTiming, float32] = [2, 7];
const event = create('cuEventCreate', ['uint32_t'], withoutTiming);
const follower = createStream();
const matrix = allocate(64 * 64 * 4);
const [buffer, ordinal] = [new BigUint64Array(1), new Int32Array(1)];
const [extents, strides] = [BigUint64Array.of(64n, 64n), BigUint64Array.of(256n)];
const [box, steps] = [Uint32Array.of(16, 16), Uint32Array.of(1, 1)];
const room = new Uint8Array(256);
// The driver wants it aligned to 64 bytes.
const tensorMap = room.subarray(Number(-addressOf(room) & 63n)).subarray(0, 128);

const allocations = timed(
  (calls) => {
    for (let i = 0; i < calls; i++) {
      check(cuMemAllocAsync(buffer, 1024, stream));
      check(cuMemFreeAsync(buffer[0], stream));
    }
  },
  (calls) => {
    check(cuMemAllocAsync(buffer, 1024, stream));
    for (const name of ['fill', 'check']) help(name, buffer[0] ?? 0n, size, 7);
    check(cuMemFreeAsync(buffer[0], stream));
    return calls * count();
  },
);

await serve(
  {
    launchMixed: timed((calls) => {
      for (let i = 0; i < calls; i++) launch(...(mixed[i % 32] as Launch));
    }, counted),
    launchNothing: launches('nothing', null),
    launchSaxpy: launches('saxpy', saxpyArguments),
    launchPointers: launches(
      'pointers',
      Array.from({ length: 16 }, () => filled(oneAsFloat)),
    ),
    launchInts: launches(
      'ints',
      Array.from({ length: 512 }, (_, i) => Int32Array.of(i)),
    ),
    launchAndWait: timed((calls) => {
      for (let i = 0; i < calls; i++) {
        launch(saxpy, 1, saxpyArguments);
        check(cuStreamSynchronize(stream));
      }
    }, counted),
    record: timed(
      (calls) => {
        for (let i = 0; i < calls; i++) check(cuEventRecord(event, stream));
      },
      (calls) => {
        help('late');
        check(cuEventRecord(event, stream));
        check(cuStreamWaitEvent(follower, event, 0));
        return calls * count(follower);
      },
    ),
    allocate: allocations,
    getDevice: timed(
      (calls) => {
        ordinal[0] = -1;
        for (let i = 0; i < calls; i++) check(cuCtxGetDevice(ordinal));
      },
      (calls) => (ordinal[0] === 0 ? calls : 0),
    ),
    encodeTensorMap: timed(
      (calls) => {
        tensorMap.fill(0);
        for (let i = 0; i < calls; i++) {
          check(
            cuTensorMapEncodeTiled(
              tensorMap,
              float32,
              2,
              matrix,
              extents,
              strides,
              box,
              steps,
              0,
              0,
              0,
              0,
            ),
          );
        }
      },
      (calls) => (tensorMap.some(Boolean) ? calls : 0),
    ),
  },
  version,
);
