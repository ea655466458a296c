// C in src/suites/math.ts: products of square matrices, with descriptors and algorithm ready.
// Usage: math <cubin> (<case> <side>)…
#include <cublasLt.h>

#include "../gpu.h"

namespace {

void* Pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

std::array<double, 2> Sketch(const Gpu& gpu, CUdeviceptr values, int length, CUdeviceptr taken) {
  std::array<double, 2> sketch;
  gpu.Help("sketch_float32", values, length);
  gpu.Help("takeSketch", taken);
  CHECK(cuMemcpyDtoHAsync(sketch.data(), taken, sizeof sketch, gpu.stream));
  gpu.Sync();
  return sketch;
}

Case Product(const Gpu& gpu, int side) {
  const int length = side * side;
  const CUdeviceptr a = gpu.Allocate(4 * length), b = gpu.Allocate(4 * length);
  const CUdeviceptr into = gpu.Allocate(4 * length), taken = gpu.Allocate(16);
  gpu.Help("uniform_float32", a, length, side, 0);
  gpu.Help("uniform_float32", b, length, side, 1);

  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t layout;
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulHeuristicResult_t choice;
  int found;
  CHECK(cublasLtCreate(&handle));
  CHECK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, side, side, side));
  CHECK(cublasLtMatmulPreferenceCreate(&preference));
  CHECK(cublasLtMatmulAlgoGetHeuristic(handle, operation, layout, layout, layout, layout,
                                       preference, 1, &choice, &found));
  CHECK(found != 1);

  const float one = 1, zero = 0;
  const auto multiply = [=, &gpu](int) {
    // The library reads by columns, so the operands swap.
    CHECK(cublasLtMatmul(handle, operation, &one, Pointer(b), layout, Pointer(a), layout, &zero,
                         Pointer(into), layout, Pointer(into), layout, &choice.algo, nullptr, 0,
                         gpu.stream));
  };
  const Case onHost = Timed(Each(multiply), [](int calls) { return calls; });
  return [=, &gpu](int calls) {
    Batch batch = onHost(calls);
    batch.sketch = Sketch(gpu, into, length, taken);
    return batch;
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc % 2 != 0) return 2;
  const Gpu gpu(argv[1]);
  Cases cases;
  for (int i = 2; i < argc; i += 2) cases[argv[i]] = Product(gpu, std::atoi(argv[i + 1]));
  Serve(cases);
}
