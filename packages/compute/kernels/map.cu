// Stores an input's values. The program defines `threads`, and `packs` for each thread.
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

__global__ __launch_bounds__(threads) void map_contiguous(INPUT_PARAMETERS void* output, Index size,
                                                          checks checks) {
  const Index first = first_of_thread();
  const int left = at_most(size - first, packs * step);
  const auto count = [&](int u) { return min(left - u * step, pack); };
  const Tile<packs> tile(INPUT, Contiguous{}, first, step, count);
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const Index position = first + u * step;
    store_contiguous((Value*)output + position, count(u),
                     evaluate(INPUT, tile.packs[u], position, count(u), checks));
  }
}

__global__ __launch_bounds__(threads, sizeof(Input::Loaded) + sizeof(Value) <= 48
                                          ? 6
                                          : 1) void map_strided(INPUT_PARAMETERS void* output,
                                                                Index size, LAYOUT_PARAMETER,
                                                                checks checks) {
#pragma unroll 1
  for (int u = 0; u < packs; u++) {
    const Index position = first_of_thread() + u * step;
    if (position >= size) return;
    const int count = at_most(size - position, pack);
    const Place place(layout, position);
    const Input::Loaded loaded = load_at(INPUT, layout, place, position, count);
    store_at((Value*)output, layout, place, position, count,
             evaluate(INPUT, loaded, position, count, checks));
  }
}
