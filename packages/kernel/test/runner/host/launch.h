// Arguments come in on stdin. They go out again on stdout, followed by the first failure.
#pragma once

#include <cuda_ts/checks.h>
#include <cuda_ts/view.h>
#include <stdio.h>
#include <string.h>

#include "threads.h"

alignas(64) inline char memory[1 << 24];

struct value_at {
  int offset;
  template <class T>
  operator T() const {
    return *(T*)(memory + offset);
  }
};

template <int Rank>
struct array_at {
  int offset;
  long long shape[Rank];
  template <class T>
  operator cuda_ts::view<T, Rank>() const {
    cuda_ts::view<T, Rank> view{(T*)(memory + offset)};
    long long stride = sizeof(T);
    for (int axis = Rank; axis--; stride *= shape[axis]) {
      view.shape[axis] = shape[axis];
      view.byte_strides[axis] = stride;
    }
    return view;
  }
};

inline int launch(void (*thread)(), unsigned grid, unsigned block) {
  const size_t size = fread(memory, 1, sizeof memory, stdin);
  gridDim.x = grid;
  blockDim.x = block;
  for (blockIdx.x = 0; blockIdx.x < grid; blockIdx.x++) run_block(thread);
  fwrite(memory, 1, size, stdout);
  fputs(cuda_ts::first_failure, stdout);
  return 0;
}
