// activation(alpha * a b + beta * output + bias), where each element of the output is summed alone.
// The program defines `In`, `Sum`, `Out`, and `Value`, the type of the arithmetic after the sum.

// As src/matmul/small.ts writes it. Strides count elements, and the fastest axis comes first.
struct Product {
  Index size, terms, a_step, b_step, activation, rank;
  struct Axis {
    Index extent, a, b, output, bias;
  } axes[5];
};

// What goes into one element of the output.
struct Element {
  const In *left, *right;
  Out* place;
  const Out* added;

  __device__ Element(const void* a, const void* b, void* output, const void* bias,
                     const Product& product, unsigned position)
      : left((const In*)a), right((const In*)b), place((Out*)output), added((const Out*)bias) {
#pragma unroll 1
    for (int i = 0; i < (int)product.rank; i++) {
      const Product::Axis& axis = product.axes[i];
      const unsigned index = position % (unsigned)axis.extent;
      position /= (unsigned)axis.extent;
      left += index * axis.a;
      right += index * axis.b;
      place += index * axis.output;
      if (bias) added += index * axis.bias;
    }
  }

  __device__ void store(Sum sum, Value alpha, Value beta, int activation) const {
    Value value = alpha * Value(sum);
    if (!(beta == Value(0))) value = value + beta * Value(*place);
    if (added) value = value + Value(*added);
    *place = Out(activate(value, activation));
  }
};

// One thread for each element.
extern "C" __global__ void small_product(const void* a, const void* b, void* output,
                                         const void* bias, const GRID_CONSTANT Product product,
                                         double alpha_re, double alpha_im, double beta_re,
                                         double beta_im) {
  const unsigned position = blockIdx.x * blockDim.x + threadIdx.x;
  if (position >= product.size) return;
  const Element element(a, b, output, bias, product, position);
  Sum sum(0);
#pragma unroll 4
  for (int i = 0; i < (int)product.terms; i++)
    sum = sum + Sum(element.left[i * product.a_step]) * Sum(element.right[i * product.b_step]);
  element.store(sum, Traits<Value>::from(alpha_re, alpha_im), Traits<Value>::from(beta_re, beta_im),
                product.activation);
}

// One block for each element, whose terms are contiguous and come in whole packs.
extern "C" __global__ void vector_product(const void* a, const void* b, void* output,
                                          const void* bias, const GRID_CONSTANT Product product,
                                          double alpha_re, double alpha_im, double beta_re,
                                          double beta_im) {
  constexpr int length = 16 / sizeof(In);
  __shared__ Sum of_warps[32];
  const Element element(a, b, output, bias, product, blockIdx.x);
  Sum sum(0);
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < (unsigned)product.terms / length; i += blockDim.x) {
    const Pack<In, length> left = ((const Pack<In, length>*)element.left)[i];
    const Pack<In, length> right = ((const Pack<In, length>*)element.right)[i];
#pragma unroll
    for (int j = 0; j < length; j++) sum = sum + Sum(left.items[j]) * Sum(right.items[j]);
  }
  sum = sum_of_lanes(sum, 32);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < blockDim.x / 32; warp++) sum = sum + of_warps[warp];
  element.store(sum, Traits<Value>::from(alpha_re, alpha_im), Traits<Value>::from(beta_re, beta_im),
                product.activation);
}
