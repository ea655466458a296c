// Each kernel counts itself if its arguments arrived as they were given.
// C linkage, so that every contender can find them by name.
__device__ unsigned counted;
__device__ bool isWrong;

__device__ size_t Index() { return blockIdx.x * size_t{blockDim.x} + threadIdx.x; }
__device__ size_t Threads() { return gridDim.x * size_t{blockDim.x}; }

__device__ void CountIf(bool isRight) {
  if (Index() == 0 && isRight) atomicAdd(&counted, 1);
}

#define X4(F, n) F(n##0), F(n##1), F(n##2), F(n##3)
#define X16(F, n) X4(F, n##0), X4(F, n##1), X4(F, n##2), X4(F, n##3)
#define X64(F, n) X16(F, n##0), X16(F, n##1), X16(F, n##2), X16(F, n##3)
#define X256(F, n) X64(F, n##0), X64(F, n##1), X64(F, n##2), X64(F, n##3)
#define POINTER(name) const float* name
#define INT(name) int name
#define NAME(name) name

#define MIXED(n)                                                                                  \
  __global__ void scale##n(float a, const float* x, float* y, size_t size) {                      \
    CountIf(a * x[0] == 2 && y && size == 256);                                                   \
  }                                                                                               \
  __global__ void offset##n(const int* x, int by) { CountIf(x[0] + by == -6); }                   \
  __global__ void blend##n(double a, double b, const float* x) { CountIf(a * b * x[0] == 0.75); } \
  __global__ void pick##n(const int* x, unsigned char at, long long big, bool on) {               \
    CountIf(x[at] == 4 && big == 1ll << 40 && on);                                                \
  }

extern "C" {

__global__ void nothing() { CountIf(true); }

__global__ void saxpy(float a, const float* x, float* y, size_t n) {
  if (Index() < n) y[Index()] += a * x[Index()];
  CountIf(a * x[0] == 2 && n == 256);
}

__global__ void pointers(X16(POINTER, p)) {
  const float* const all[] = {X16(NAME, p)};
  float sum = 0;
  for (const float* each : all) sum += *each;
  CountIf(sum == 16);
}

__global__ void ints(X256(INT, a), X256(INT, b)) {
  if (Index() > 0) return;
  const int all[] = {X256(NAME, a), X256(NAME, b)};
  int differences = 0;
#pragma unroll
  for (int i = 0; i < 512; ++i) differences |= all[i] ^ i;
  CountIf(differences == 0);
}

MIXED(0)
MIXED(1)
MIXED(2)
MIXED(3)
MIXED(4)
MIXED(5)
MIXED(6)
MIXED(7)

__global__ void increment(unsigned* data) { ++data[Index()]; }

// For blocks of 32 x 8, and a side that is a multiple of 32.
__global__ void transpose(unsigned* to, const unsigned* from, size_t side) {
  __shared__ unsigned tile[32][33];
  const size_t x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int i = threadIdx.y; i < 32; i += 8)
    tile[i][threadIdx.x] = from[(y + i) * side + x + threadIdx.x];
  __syncthreads();
  for (int i = threadIdx.y; i < 32; i += 8)
    to[(x + i) * side + y + threadIdx.x] = tile[threadIdx.x][i];
}

// The rest prepare and check, untimed. They take only 64-bit values, and any grid.

__global__ void takeCount(unsigned* out) {
  if (Index() > 0) return;
  *out = isWrong ? 0 : counted;
  counted = isWrong = false;
}

__global__ void fill(unsigned* data, size_t n, size_t first) {
  for (size_t i = Index(); i < n; i += Threads()) data[i] = first + i;
}

__global__ void check(const unsigned* data, size_t n, size_t first) {
  for (size_t i = Index(); i < n; i += Threads()) {
    if (data[i] != first + i) isWrong = true;
  }
  CountIf(true);
}

__global__ void checkTransposed(const unsigned* data, size_t side, size_t first) {
  for (size_t i = Index(); i < side * side; i += Threads()) {
    if (data[i] != first + i % side * side + i / side) isWrong = true;
  }
  CountIf(true);
}

// Late enough that a stream which did not wait for it misses it.
__global__ void late() {
  for (const long long start = clock64(); clock64() - start < 400000;) continue;
  CountIf(true);
}
}

#include "compute/data.cuh"
#include "math/data.cuh"
