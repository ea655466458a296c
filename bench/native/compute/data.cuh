// Part of kernels.cu: inputs and checks that all contenders of the suite `compute` share.

__device__ unsigned Hash(unsigned value) {
  for (int round = 0; round < 3; ++round) value = (value ^ value >> 15) * 0x9e3779b1u + 1;
  return value ^ value >> 16;
}

// Counts a hash of the values and their places, which is the same whatever their type. It then
// overwrites them, so that a later batch cannot pass with this one's result.
template <typename T>
__device__ void TakeDigest(T* values, size_t n) {
  unsigned digest = 0;
  for (size_t i = Index(); i < n; i += Threads()) {
    const unsigned long long bits = __double_as_longlong(values[i]);
    digest += Hash(Hash(Hash(i) + unsigned(bits)) + unsigned(bits >> 32));
    values[i] = -7;
  }
  atomicAdd(&counted, digest);
}

extern "C" {

// x and y are in [-1, 1]. Steps are -1, 0 or 1, whose sums are exact in any order.
__global__ void fillInputs(float* x, float* y, float* steps, int* bytes, size_t n) {
  for (size_t i = Index(); i < n; i += Threads()) {
    const unsigned hash = Hash(i);
    x[i] = int(hash) * 0x1p-31f;
    y[i] = int(Hash(hash)) * 0x1p-31f;
    steps[i] = int(hash % 3) - 1;
    bytes[i] = hash >> 24;
  }
}

__global__ void digest_float32(float* values, size_t n) { TakeDigest(values, n); }
__global__ void digest_int32(int* values, size_t n) { TakeDigest(values, n); }
__global__ void digest_int64(long long* values, size_t n) { TakeDigest(values, n); }

// Each library has its own random numbers. This counts itself if the share of a sample that is
// between 0 and 1 is a normal distribution's, to five standard errors, and overwrites the sample.
__global__ void checkNormal(float* values, size_t n) {
  if (blockIdx.x > 0) return;
  const size_t samples = n < 65536 ? n : 65536;
  int inside = 0;
  for (size_t start = 0; start < samples; start += blockDim.x) {
    const size_t i = start + threadIdx.x;
    float value = -7;
    if (i < samples) value = atomicExch(&values[i * n / samples], value);
    inside += __syncthreads_count(value > 0 && value < 1);
  }
  const double share = 0.341345;
  CountIf(fabs(inside - share * samples) < 5 * sqrt(share * (1 - share) * samples));
}
}
