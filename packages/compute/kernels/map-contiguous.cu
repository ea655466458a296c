// For an input and an output that have no gaps.
#include "map.cuh"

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
