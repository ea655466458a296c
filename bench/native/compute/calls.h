// CUB's device-wide calls. They are in several files so that nvcc can build them side by side.
#pragma once

#include <cuda_runtime.h>

// With no workspace, a call only says how large one must be.
struct Workspace {
  void* address;
  size_t bytes;
  cudaStream_t stream;
};

cudaError_t Map(Workspace& w, float a, const float* x, const float* y, float* out, int n);
cudaError_t Sum(Workspace& w, const float* x, float* out, int n);
cudaError_t SumRows(Workspace& w, const float* x, float* out, int rows, int columns);
cudaError_t Argmax(Workspace& w, const float* x, float* max, int* index, int n);
cudaError_t Scan(Workspace& w, const float* x, float* out, int n);
cudaError_t Sort(Workspace& w, const float* x, float* out, int n);
cudaError_t SortPairs(Workspace& w, const float* x, float* sorted, const int* values, int* out,
                      int n);
cudaError_t KeepPositive(Workspace& w, const float* x, float* out, int* count, int n);
cudaError_t CountBytes(Workspace& w, const int* bytes, int* counts, int n);
