// Arithmetic that reads the same for real and complex elements.

using Index = long long;

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;

  Complex() = default;
  __device__ Complex(Real re, Real im = 0) : re(re), im(im) {}
  template <class Other>
  __device__ explicit Complex(Complex<Other> z) : re(z.re), im(z.im) {}

  __device__ Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  __device__ Complex operator/(Real x) const { return {re / x, im / x}; }
  __device__ bool operator==(Complex z) const { return re == z.re && im == z.im; }

  // A real factor on the left scales each part alone, so that an infinite part makes no NaN.
  __device__ Complex operator*(Complex z) const {
    if (im == 0) return {re * z.re, re * z.im};
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
};

template <class T>
struct Traits {
  using Real = T;
  using Wide = double;
  static __device__ T from(double re, double) { return T(re); }
};

template <class Part>
struct Traits<Complex<Part>> {
  using Real = Part;
  using Wide = Complex<double>;
  static __device__ Complex<Part> from(double re, double im) { return {Part(re), Part(im)}; }
};

template <class Real>
__device__ Real conjugate(Real x) {
  return x;
}

template <class Real>
__device__ Complex<Real> conjugate(Complex<Real> z) {
  return {z.re, -z.im};
}

template <class Real>
__device__ Real real_part(Real x) {
  return x;
}

template <class Real>
__device__ Real real_part(Complex<Real> z) {
  return z.re;
}

template <class Real>
__device__ bool is_finite(Real x) {
  return isfinite(x);
}

template <class Real>
__device__ bool is_finite(Complex<Real> z) {
  return isfinite(z.re) && isfinite(z.im);
}

template <class Real>
__device__ Real larger_part(Real x) {
  return fabs(x);
}

template <class Real>
__device__ Real larger_part(Complex<Real> z) {
  return fmax(fabs(z.re), fabs(z.im));
}

// Times a power of two.
template <class Real>
__device__ Real shifted(Real x, int exponent) {
  return scalbn(x, exponent);
}

template <class Real>
__device__ Complex<Real> shifted(Complex<Real> z, int exponent) {
  return {scalbn(z.re, exponent), scalbn(z.im, exponent)};
}

// Shares the positions below `count` among the grid's threads.
#define FOR_EACH(i, count)                                                \
  for (Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x; i < count; \
       i += (Index)gridDim.x * blockDim.x)

// Without it, each thread copies a struct that it indexes to its own memory.
#if __CUDA_ARCH__ >= 700
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif
