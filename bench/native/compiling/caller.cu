extern __device__ float blend(float a, float x, float y);

extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) y[i] = blend(a, x[i], y[i]);
}
