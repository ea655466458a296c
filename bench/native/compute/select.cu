#include <cub/device/device_select.cuh>

#include "calls.h"

struct IsPositive {
  __device__ bool operator()(float value) const { return value > 0; }
};

cudaError_t KeepPositive(Workspace& w, const float* x, float* out, int* count, int n) {
  return cub::DeviceSelect::If(w.address, w.bytes, x, out, count, n, IsPositive{}, w.stream);
}
