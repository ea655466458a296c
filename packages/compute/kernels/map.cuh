// Stores an input's values. The program defines `threads`, and `packs` for each thread.
#pragma once

#include "tile.cuh"

constexpr int step = threads * pack;

INLINE Index first_of_thread() { return (Index)blockIdx.x * (packs * step) + threadIdx.x * pack; }

INLINE Pack<Value, pack> evaluate(const Input& input, const Input::Loaded& loaded, Index position,
                                  int count, checks& checks) {
  Pack<Value, pack> values;
#pragma unroll
  for (int i = 0; i < pack; i++) {
    if (i < count) values.items[i] = input.evaluate(loaded, i, position + i, checks);
  }
  return values;
}
