#include <cub/device/device_transform.cuh>

#include "calls.h"

struct Saxpy {
  float a;
  __device__ float operator()(float x, float y) const { return a * x + y; }
};

cudaError_t Map(Workspace& w, float a, const float* x, const float* y, float* out, int n) {
  return cub::DeviceTransform::Transform(w.address, w.bytes, cuda::std::make_tuple(x, y), out, n,
                                         Saxpy{a}, w.stream);
}
