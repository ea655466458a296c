#include <cub/device/device_histogram.cuh>

#include "calls.h"

cudaError_t CountBytes(Workspace& w, const int* bytes, int* counts, int n) {
  return cub::DeviceHistogram::HistogramEven(w.address, w.bytes, bytes, counts, 257, 0, 256, n,
                                             w.stream);
}
