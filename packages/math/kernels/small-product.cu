// activation(alpha * a b + beta * output + bias), with one thread for each element of the output.
// The program defines `In`, `Sum`, `Out`, and `Value`, the type of the arithmetic after the sum.

// As src/matmul/small.ts writes it. Strides count elements, and the fastest axis comes first.
struct Product {
  Index size, terms, a_step, b_step, activation, rank;
  struct Axis {
    Index extent, a, b, output, bias;
  } axes[5];
};

extern "C" __global__ void small_product(const void* a, const void* b, void* output,
                                         const void* bias, const GRID_CONSTANT Product product,
                                         double alpha_re, double alpha_im, double beta_re,
                                         double beta_im) {
  unsigned rest = blockIdx.x * blockDim.x + threadIdx.x;
  if (rest >= product.size) return;
  const In *left = (const In*)a, *right = (const In*)b;
  Out* place = (Out*)output;
  Index added = 0;
#pragma unroll 1
  for (int i = 0; i < (int)product.rank; i++) {
    const Product::Axis& axis = product.axes[i];
    const unsigned index = rest % (unsigned)axis.extent;
    rest /= (unsigned)axis.extent;
    left += index * axis.a;
    right += index * axis.b;
    place += index * axis.output;
    added += index * axis.bias;
  }
  Sum sum(0);
#pragma unroll 4
  for (int i = 0; i < (int)product.terms; i++)
    sum = sum + Sum(left[i * product.a_step]) * Sum(right[i * product.b_step]);

  const Value beta = Traits<Value>::from(beta_re, beta_im);
  Value value = Traits<Value>::from(alpha_re, alpha_im) * Value(sum);
  if (!(beta == Value(0))) value = value + beta * Value(*place);
  if (bias) value = value + Value(((const Out*)bias)[added]);
  *place = Out(activate(value, product.activation));
}
