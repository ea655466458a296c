// output = activation(alpha * input + beta * output + bias), for what a library cannot fuse.
// The program defines `In`, `Out`, and `Value`, the type of the arithmetic.

// In the order of `activations` in src/engine/epilogue.ts.
enum Activation { none, relu, gelu, gelu_tanh };

// The fastest axis comes first. No array has more than 53 axes that are longer than 1.
struct Layout {
  Index rank;
  struct Axis {
    Index extent, input, output, bias;
  } axes[53];
};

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

// As in src/engine/epilogue.ts. Several loads in flight are what fills the memory's bandwidth.
constexpr int per_thread = 4;

extern "C" __global__ void epilogue(const void* input, void* output, const void* bias, Index size,
                                    Layout layout, double2 alpha, double2 beta, int activation) {
  const Value a = Traits<Value>::from(alpha.x, alpha.y), b = Traits<Value>::from(beta.x, beta.y);
  const Index first = (Index)blockIdx.x * blockDim.x * per_thread + threadIdx.x;
  Value values[per_thread];
  Out* places[per_thread];
#pragma unroll
  for (int u = 0; u < per_thread; u++) {
    Index rest = first + u * blockDim.x, from = 0, to = 0, added = 0;
    places[u] = nullptr;
    if (rest >= size) continue;
#pragma unroll 1
    for (int i = 0; i < layout.rank; i++) {
      Index index = rest;
      if (i < layout.rank - 1) {
        rest /= layout.axes[i].extent;
        index -= rest * layout.axes[i].extent;
      }
      from += index * layout.axes[i].input;
      to += index * layout.axes[i].output;
      added += index * layout.axes[i].bias;
    }
    places[u] = (Out*)output + to;
    values[u] = input ? a * Value(((const In*)input)[from]) : Value(0);
    // As in BLAS, an output that counts for nothing is not read, and so may hold NaN.
    if (!(b == Value(0))) values[u] = values[u] + b * Value(*places[u]);
    if (bias) values[u] = values[u] + Value(((const Out*)bias)[added]);
  }
#pragma unroll
  for (int u = 0; u < per_thread; u++) {
    if (places[u]) *places[u] = Out(activate(values[u], activation));
  }
}
