// Adds to 256 counts. Each block counts in shared memory first, where atomics are cheap.
__global__ void histogram(const unsigned char* bytes, size_t n, unsigned* counts) {
  __shared__ unsigned ofBlock[256];
  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) ofBlock[bin] = 0;
  __syncthreads();

  const size_t threads = gridDim.x * size_t{blockDim.x};
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < n; i += threads) {
    atomicAdd(&ofBlock[bytes[i]], 1u);
  }
  __syncthreads();

  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) {
    atomicAdd(&counts[bin], ofBlock[bin]);
  }
}
