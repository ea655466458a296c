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
  __device__ Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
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

// Both are scaled first, so that no square overflows or vanishes.
template <class Real>
__device__ Complex<Real> operator/(Complex<Real> z, Complex<Real> divisor) {
  const Real scale = larger_part(divisor);
  const Complex<Real> unit = divisor / scale;
  return z / scale * conjugate(unit) / real_part(unit * conjugate(unit));
}

// Whether it is other than zero, subnormal, infinite or NaN.
template <class T>
__device__ bool is_usable_pivot(T x) {
  using Real = typename Traits<T>::Real;
  return is_finite(x) && larger_part(x) >= Real(sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022);
}

// Over each group of `lanes` neighbours, a power of two. The whole warp must call it.
template <class Real>
__device__ Real sum_of_lanes(Real x, int lanes) {
  for (int apart = lanes / 2; apart > 0; apart /= 2) x += __shfl_xor_sync(~0u, x, apart);
  return x;
}

template <class Real>
__device__ Complex<Real> sum_of_lanes(Complex<Real> z, int lanes) {
  return {sum_of_lanes(z.re, lanes), sum_of_lanes(z.im, lanes)};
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

// Neighbours that are loaded and stored at once.
template <class T, int length>
struct alignas(length * sizeof(T) < 16 ? length * sizeof(T) : 16) Pack {
  T items[length];
};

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
