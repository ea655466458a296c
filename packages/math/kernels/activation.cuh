// In the order of `activations` in src/engine/epilogue.ts.
enum Activation { none, relu, gelu, gelu_tanh };

template <class Real>
__device__ Real activate(Real x, int activation) {
  if (activation == relu) return x < 0 ? 0 : x;
  if (activation == gelu) return Real(0.5) * x * erfc(Real(-0.70710678118654752440) * x);
  if (activation != gelu_tanh) return x;
  const Real inner = Real(0.79788456080286535588) * (x + Real(0.044715) * x * x * x);
  return Real(0.5) * x * (1 + tanh(inner));
}

__device__ int activate(int x, int activation) { return activation == relu ? max(x, 0) : x; }

template <class Real>
__device__ Complex<Real> activate(Complex<Real> z, int) {
  return z;
}
