#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "calls.h"

struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};

cudaError_t Sum(Workspace& w, const float* x, float* out, int n) {
  return cub::DeviceReduce::Sum(w.address, w.bytes, x, out, n, w.stream);
}

cudaError_t SumRows(Workspace& w, const float* x, float* out, int rows, int columns) {
  const auto starts =
      thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{columns});
  return cub::DeviceSegmentedReduce::Sum(w.address, w.bytes, x, out, rows, starts, starts + 1,
                                         w.stream);
}

cudaError_t Argmax(Workspace& w, const float* x, float* max, int* index, int n) {
  return cub::DeviceReduce::ArgMax(w.address, w.bytes, x, max, index, n, w.stream);
}
