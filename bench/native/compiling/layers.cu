#include <cuda_fp16.h>

struct Shape {
  int rows, columns;
};

__device__ float warpSum(float value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0u, value, lanes);
  return value;
}

__global__ void addBias(__half2* x, const __half2* bias, Shape shape) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < shape.rows * shape.columns) x[i] = __hadd2(x[i], bias[i % shape.columns]);
}

__global__ void normalize(const __half* x, __half* y, int columns, float epsilon) {
  const size_t row = blockIdx.x * (size_t)columns;
  float squares = 0;
  for (int i = threadIdx.x; i < columns; i += 32) {
    const float value = x[row + i];
    squares += value * value;
  }
  const float factor = rsqrtf(warpSum(squares) / columns + epsilon);
  for (int i = threadIdx.x; i < columns; i += 32) y[row + i] = factor * (float)x[row + i];
}

template <class T>
__global__ void scale(T* x, T factor, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}
