// Stores an input's values. The program defines `threads`, and `packs` for each thread.
#include "tile.cuh"

template <class AnyLayout>
INLINE void map_tile(const Input& input, const AnyLayout& layout, Value* output, Index size,
                     checks& checks) {
  constexpr int step = threads * pack;
  const Index first = (Index)blockIdx.x * (packs * step) + threadIdx.x * pack;
  const int left = at_most(size - first, packs * step);
  const auto count = [&](int u) { return min(left - u * step, pack); };
  const Tile<packs> tile(input, layout, first, step, count);
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const Index position = first + u * step;
    Pack<Value, pack> values;
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i < count(u)) values.items[i] = input.evaluate(tile.packs[u], i, position + i, checks);
    }
    store(output, layout, position, count(u), values);
  }
}

// A launch without a layout takes less of the host's time.
__global__ __launch_bounds__(threads) void map_contiguous(INPUT_PARAMETERS void* output, Index size,
                                                          checks checks) {
  map_tile(INPUT, Contiguous{}, (Value*)output, size, checks);
}

__global__ __launch_bounds__(threads) void map_strided(INPUT_PARAMETERS void* output, Index size,
                                                       LAYOUT_PARAMETER, checks checks) {
  map_tile(INPUT, layout, (Value*)output, size, checks);
}
