// Part of kernels.cu: inputs and checks that all contenders of the suite `math` share.

__device__ double sketched[2];

// The toolkit's headers for these two would slow down the start of every suite.
struct Half {
  __device__ Half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  unsigned short bits;
};

struct Bfloat {
  __device__ Bfloat(float value) : bits(__float_as_uint(value) >> 16) {}
  __device__ operator float() const { return __uint_as_float(unsigned{bits} << 16); }
  unsigned short bits;
};

// In [-1, 1].
__device__ float Uniform(size_t i, size_t seed) { return int(Hash(Hash(i) + seed)) * 0x1p-31f; }

// A random symmetric matrix's eigenvalues lie within about 1.2 sqrt(side) of `shift`.
__device__ float Symmetric(size_t i, size_t side, size_t seed, float shift) {
  const size_t row = i / side % side, column = i % side;
  const size_t mirrored = i - row * side - column + column * side + row;
  return Uniform(i < mirrored ? i : mirrored, seed) + (row == column ? shift : 0);
}

// The first and last bins of a real signal have no imaginary part, and libraries differ if given
// one. `i` counts parts.
__device__ float Spectrum(size_t i, size_t bins, size_t seed) {
  const size_t part = i % (2 * bins);
  return part == 1 || part == 2 * bins - 1 ? 0 : Uniform(i, seed);
}

// A sparse matrix has 16 entries in each row, one in each sixteenth of the columns. Steps of a
// prime shuffle them.
__device__ size_t Entry(size_t i, size_t n) { return i * 1000003 % n; }
__device__ int Column(size_t entry, size_t n) {
  const size_t band = n / 16 / 16;
  return entry % 16 * band + Hash(entry) % band;
}

// Also overwrites the values, so that a later batch cannot pass with this one's result.
template <typename T>
__device__ void AddToSketch(T* values, size_t n) {
  if (Index() >= n) return;
  double sum = 0, squares = 0;
  for (size_t i = Index(); i < n; i += Threads()) {
    const double value = float(values[i]);
    sum += Hash(~i) & 1 ? value : -value;
    squares += value * value;
    values[i] = T(0);
  }
  atomicAdd(&sketched[0], sum);
  atomicAdd(&sketched[1], squares);
}

// There are n elements of `parts` numbers each, and `last` is the extent of the last axis.
#define FILL(name, T, parts, value)                                        \
  __global__ void name(void* values, size_t n, size_t last, size_t seed) { \
    for (size_t i = Index(); i < parts * n; i += Threads())                \
      static_cast<T*>(values)[i] = static_cast<T>(value);                  \
  }

#define SKETCH(name, T, parts) \
  __global__ void name(void* values, size_t n) { AddToSketch(static_cast<T*>(values), parts * n); }

extern "C" {

FILL(uniform_int8, signed char, 1, 127 * Uniform(i, seed))
FILL(uniform_float16, Half, 1, Uniform(i, seed))
FILL(uniform_bfloat16, Bfloat, 1, Uniform(i, seed))
FILL(uniform_float32, float, 1, Uniform(i, seed))
FILL(uniform_float64, double, 1, Uniform(i, seed))
FILL(uniform_complex64, float, 2, Uniform(i, seed))
FILL(spectrum_complex64, float, 2, Spectrum(i, last, seed))
FILL(symmetric_float32, float, 1, Symmetric(i, last, seed, 0))
FILL(definite_float32, float, 1, Symmetric(i, last, seed, 3 * sqrtf(last)))
FILL(rows_int32, int, 1, Entry(i, n) / 16)
FILL(columns_int32, int, 1, Column(Entry(i, n), n))

SKETCH(sketch_int32, int, 1)
SKETCH(sketch_float16, Half, 1)
SKETCH(sketch_bfloat16, Bfloat, 1)
SKETCH(sketch_float32, float, 1)
SKETCH(sketch_float64, double, 1)
SKETCH(sketch_complex64, float, 2)

// See Sketch in src/harness/suite.ts.
__global__ void takeSketch(double* into) {
  if (Index() > 0) return;
  into[0] = sketched[0];
  into[1] = sqrt(sketched[1]);
  sketched[0] = sketched[1] = 0;
}
}
