// The driver through koffi. Usage: <module> <driver library> <cubin> …
import koffi from 'koffi';

const [library = '', cubin] = process.argv.slice(2);
const driver = koffi.load(library);

/** Handles and device addresses are passed as the integers that they are. */
export function declare(name: string, ...types: string[]): (...args: unknown[]) => number {
  return driver.func(name, 'int', types);
}

export function check(status: number): void {
  if (status !== 0) throw new Error(`A call failed with ${status}`);
}

/** Makes a call whose first parameter receives a handle. */
export function create(name: string, types: string[], ...args: unknown[]): bigint {
  const out = new BigUint64Array(1);
  check(declare(name, 'void*', ...types)(out, ...args));
  return out[0] ?? 0n;
}

export const word = 'uint64_t';
export const { version, address: addressOf } = koffi;
const sizes = Array<string>(7).fill('uint32_t');
const cuLaunchKernel = declare('cuLaunchKernel', word, ...sizes, word, 'void**', 'void*');
export const cuStreamSynchronize = declare('cuStreamSynchronize', word);
export const cuMemAllocAsync = declare('cuMemAllocAsync', 'void*', 'size_t', word);
export const cuMemFreeAsync = declare('cuMemFreeAsync', word, word);
export const cuMemcpyDtoHAsync = declare('cuMemcpyDtoHAsync_v2', 'void*', word, 'size_t', word);

check(declare('cuInit', 'uint32_t')(0));
check(declare('cuCtxSetCurrent', word)(create('cuDevicePrimaryCtxRetain', ['int'], 0)));
const module = create('cuModuleLoad', ['str'], cubin);
const pool = create('cuDeviceGetDefaultMemPool', ['int'], 0);
const releaseThreshold = 4;
check(
  declare(
    'cuMemPoolSetAttribute',
    word,
    'int',
    'void*',
  )(pool, releaseThreshold, BigInt64Array.of(-1n)),
);

export const createStream = (): bigint => create('cuStreamCreate', ['uint32_t'], 1);
export const kernel = (name: string): bigint =>
  create('cuModuleGetFunction', [word, 'str'], module, name);
export const allocate = (bytes: number): bigint => create('cuMemAlloc_v2', ['size_t'], bytes);
export const stream = createStream();
const counter = allocate(4);

/** Each argument is a typed array of one element. */
export function launch(
  of: bigint,
  grid: number,
  args: ArrayBufferView[] | null,
  on = stream,
): void {
  check(cuLaunchKernel(of, grid, 1, 1, 256, 1, 1, 0, on, args, null));
}

/** Runs one of the kernels that prepare and check. */
export function help(name: string, ...args: (bigint | number)[]): void {
  launch(
    kernel(name),
    128,
    args.map((each) => BigUint64Array.of(BigInt(each))),
  );
}

/** The kernels that have counted themselves since the last time. */
export function count(on = stream): number {
  const out = new Uint32Array(1);
  launch(kernel('takeCount'), 1, [BigUint64Array.of(counter)], on);
  check(cuMemcpyDtoHAsync(out, counter, 4, on));
  check(cuStreamSynchronize(on));
  return out[0] ?? 0;
}
