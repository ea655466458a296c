#include <cub/device/device_scan.cuh>

#include "calls.h"

cudaError_t Scan(Workspace& w, const float* x, float* out, int n) {
  return cub::DeviceScan::InclusiveSum(w.address, w.bytes, x, out, n, w.stream);
}
