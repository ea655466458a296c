// output = activation(alpha * input + beta * output + bias), for what a library cannot fuse.
// The program defines `In`, `Out`, and `Value`, the type of the arithmetic.

// The fastest axis comes first. No array has more than 53 axes that are longer than 1.
struct Layout {
  Index rank;
  struct Axis {
    Index extent, input, output, bias;
  } axes[53];
};

// `size` and the layout count packs.
template <int length>
__device__ void run(const void* input, void* output, const void* bias, Index size,
                    const Layout& layout, Value alpha, Value beta, int activation) {
  // As in src/engine/epilogue.ts. Several loads in flight are what fills the memory's bandwidth,
  // but a pack of halves is work enough, and more would take too many registers.
  constexpr int per_thread = length > 4 ? 1 : 4;
  Pack<In, length> inputs[per_thread];
  Pack<Out, length> olds[per_thread], biases[per_thread];
  Index places[per_thread];
  // As in BLAS, an output that counts for nothing is not read, and so may hold NaN.
  const bool reads_output = !(beta == Value(0));
  const Index first = (Index)blockIdx.x * blockDim.x * per_thread + threadIdx.x;
#pragma unroll
  for (int u = 0; u < per_thread; u++) {
    Index rest = first + u * blockDim.x, from = 0, to = 0, added = 0;
    if (rest >= size) break;
#pragma unroll 1
    for (int i = 0; i < (int)layout.rank; i++) {
      const Layout::Axis& axis = layout.axes[i];
      Index index = rest;
      if (i < (int)layout.rank - 1) {
        rest /= axis.extent;
        index -= rest * axis.extent;
      }
      from += index * axis.input;
      to += index * axis.output;
      added += index * axis.bias;
    }
    places[u] = to;
    if (input) inputs[u] = ((const Pack<In, length>*)input)[from];
    if (reads_output) olds[u] = ((const Pack<Out, length>*)output)[to];
    if (bias) biases[u] = ((const Pack<Out, length>*)bias)[added];
  }
#pragma unroll
  for (int u = 0; u < per_thread; u++) {
    if (first + u * blockDim.x >= size) break;
    Value values[length];
#pragma unroll
    for (int i = 0; i < length; i++) {
      values[i] = input ? alpha * Value(inputs[u].items[i]) : Value(0);
      if (reads_output) values[i] = values[i] + beta * Value(olds[u].items[i]);
      if (bias) values[i] = values[i] + Value(biases[u].items[i]);
    }
    // One branch for the pack lets its elements' arithmetic overlap.
#pragma unroll
    for (int each = relu; each <= gelu_tanh; each++) {
      if (activation != each) continue;
#pragma unroll
      for (int i = 0; i < length; i++) values[i] = activate(values[i], each);
    }
    Pack<Out, length> results;
#pragma unroll
    for (int i = 0; i < length; i++) results.items[i] = Out(values[i]);
    ((Pack<Out, length>*)output)[places[u]] = results;
  }
}

extern "C" __global__ void epilogue(const void* input, void* output, const void* bias, Index size,
                                    const GRID_CONSTANT Layout layout, double2 alpha, double2 beta,
                                    int activation, bool is_packed) {
  const Value a = Traits<Value>::from(alpha.x, alpha.y), b = Traits<Value>::from(beta.x, beta.y);
  if (is_packed)
    run<16 / sizeof(Out)>(input, output, bias, size, layout, a, b, activation);
  else
    run<1>(input, output, bias, size, layout, a, b, activation);
}
