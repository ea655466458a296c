__device__ float twice(float x);

__global__ void apply(float* values) { values[threadIdx.x] = twice(values[threadIdx.x]); }
