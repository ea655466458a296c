// Compiles and launches through NVRTC and the driver API, without core.
//
// The functions have their C names, so NVIDIA's reference applies. Outputs are returned, a failing
// status throws, and a call that can block has `.async`. The rest is up to you, as it is in C: the
// current context, each argument's type, and freeing.
import assert from 'node:assert/strict';
import * as cu from '@cuda-ts/bindings/driver';
import * as nvrtc from '@cuda-ts/bindings/nvrtc';

const source = `
  extern "C" __global__ void scramble(unsigned* words, unsigned factor, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < n) words[i] = (words[i] ^ (words[i] >> 7)) * factor;
  }`;

async function compileFor(device: number): Promise<Uint8Array> {
  const [major, minor] = [
    cu.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
    cu.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
  ].map((attribute) => cu.cuDeviceGetAttribute(attribute, device));
  const program = nvrtc.nvrtcCreateProgram(source, 'scramble.cu', [], []);
  try {
    await nvrtc.nvrtcCompileProgram.async(program, [`--gpu-architecture=sm_${major}${minor}`]);
    return nvrtc.nvrtcGetCUBIN(program);
  } catch (cause) {
    throw new Error(nvrtc.nvrtcGetProgramLog(program), { cause });
  } finally {
    nvrtc.nvrtcDestroyProgram(program);
  }
}

cu.cuInit(0);
const device = cu.cuDeviceGet(0);
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(device));
const library = cu.cuLibraryLoadData(await compileFor(device), [], [], [], []);
const scramble = cu.cuKernelGetFunction(cu.cuLibraryGetKernel(library, 'scramble'));

const [n, factor] = [100_003, 2_654_435_761];
const words = new Uint32Array(n).map((_, i) => i);
const address = cu.cuMemAlloc(words.byteLength);
cu.cuMemcpyHtoD(address, words, words.byteLength);

// An argument is its bytes, or a bigint if it has eight. Only their number and sizes are checked.
const args = [address, Uint32Array.of(factor), BigInt(n)];
const [sharedMemory, defaultStream] = [0, null];
const grid = Math.ceil(n / 256);
cu.cuLaunchKernel(scramble, grid, 1, 1, 256, 1, 1, sharedMemory, defaultStream, args, null);

// This copy waits for the kernel, on another thread.
const scrambled = new Uint32Array(n);
await cu.cuMemcpyDtoH.async(scrambled, address, scrambled.byteLength);
cu.cuMemFree(address);
cu.cuLibraryUnload(library);

const expected = words.map((word) => Math.imul(word ^ (word >>> 7), factor));
const wrong = expected.findIndex((word, i) => word !== scrambled[i]);
assert(wrong < 0, `Mismatch: word ${wrong} is ${scrambled[wrong]}, not ${expected[wrong]}`);
console.log(`Checked ${n} scrambled words: all equal the CPU's.`);

cu.cuDevicePrimaryCtxRelease(device);
