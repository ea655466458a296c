#include <cub/device/device_radix_sort.cuh>

#include "calls.h"

cudaError_t Sort(Workspace& w, const float* x, float* out, int n) {
  return cub::DeviceRadixSort::SortKeys(w.address, w.bytes, x, out, n, 0, 32, w.stream);
}

cudaError_t SortPairs(Workspace& w, const float* x, float* sorted, const int* values, int* out,
                      int n) {
  return cub::DeviceRadixSort::SortPairs(w.address, w.bytes, x, sorted, values, out, n, 0, 32,
                                         w.stream);
}
