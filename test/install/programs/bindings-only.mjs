import * as cu from '@cuda-ts/bindings/driver';
import * as nvrtc from '@cuda-ts/bindings/nvrtc';

const source = `extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}`;

cu.cuInit(0);
const device = cu.cuDeviceGet(0);
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(device));
const arch = ['MAJOR', 'MINOR'].map((part) =>
  cu.cuDeviceGetAttribute(
    cu.CUdevice_attribute[`CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_${part}`],
    device,
  ),
);

const program = nvrtc.nvrtcCreateProgram(source, 'saxpy.cu', [], []);
await nvrtc.nvrtcCompileProgram.async(program, [`-arch=sm_${arch.join('')}`]);
const library = cu.cuLibraryLoadData(nvrtc.nvrtcGetCUBIN(program), [], [], [], []);
const saxpy = cu.cuKernelGetFunction(cu.cuLibraryGetKernel(library, 'saxpy'));

const [x, y] = [Float32Array.of(1, 2, 3), Float32Array.of(10, 20, 30)].map((values) => {
  const address = cu.cuMemAlloc(values.byteLength);
  cu.cuMemcpyHtoD(address, values, values.byteLength);
  return address;
});
cu.cuLaunchKernel(saxpy, 1, 1, 1, 256, 1, 1, 0, null, [Float32Array.of(2), x, y, 3n], null);
const result = new Float32Array(3);
cu.cuMemcpyDtoH(result, y, result.byteLength);
console.log(result);
