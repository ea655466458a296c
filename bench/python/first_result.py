"""The work of src/contenders/first-result.ts in CuPy, with the same exit status."""

import sys

import cupy
import numpy

SOURCE = """
  extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }"""

saxpy = cupy.RawKernel(SOURCE, "saxpy")
x = cupy.asarray(numpy.array([1, 2, 3], numpy.float32))
y = cupy.asarray(numpy.array([10, 20, 30], numpy.float32))
saxpy((1,), (256,), (numpy.float32(2), x, y, numpy.uint64(3)))
sys.exit(42 if y.get().tolist() == [12, 24, 36] else 1)
