// Counts an input's values, which are bins or -1, into zeroed `counts`.
// The program defines `threads`, and `packs` for each thread and step.
#include "tile.cuh"

// With `is_private` a block counts in its dynamic shared memory first. It must see under 2^32
// values.
__global__ __launch_bounds__(threads) void count_bins(INPUT_PARAMETERS void* counts, Index bins,
                                                      bool is_private, Index size, LAYOUT_PARAMETER,
                                                      checks checks) {
  extern __shared__ unsigned of_block[];
  constexpr int step = threads * pack;
  const Input input = INPUT;
  const int private_bins = is_private ? bins : 0;
  for (int bin = threadIdx.x; bin < private_bins; bin += threads) of_block[bin] = 0;
  __syncthreads();

  Index first = (Index)blockIdx.x * (packs * step) + threadIdx.x * pack;
#pragma unroll 1
  for (; first < size; first += (Index)gridDim.x * (packs * step)) {
    const int left = at_most(size - first, packs * step);
    const auto count = [&](int u) { return min(left - u * step, pack); };
    const Tile<packs> tile(input, layout, first, step, count);
    const auto for_each_bin = [&](auto count, auto add) {
#pragma unroll
      for (int u = 0; u < packs; u++) {
#pragma unroll
        for (int i = 0; i < pack; i++) {
          if (i >= count(u)) continue;
          const Index bin = input.evaluate(tile.packs[u], i, first + u * step + i, checks);
          if (bin >= 0) add(bin);
        }
      }
    };
    const auto add_privately = [&](int bin) { atomicAdd(of_block + bin, 1); };
    if (is_private && count(packs - 1) == pack) {
      for_each_bin([](int) { return pack; }, add_privately);
    } else {
      for_each_bin(count, [&](Index bin) {
        is_private ? add_privately(bin) : void(atomicAdd((uint64*)counts + bin, 1));
      });
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < private_bins; bin += threads) {
    if (of_block[bin]) atomicAdd((uint64*)counts + bin, of_block[bin]);
  }
}

__global__ void check_edges(const void* table, Index bins, checks checks) {
  const Index i = thread_index();
  const double* edges = (const double*)table + i;
  if (i >= bins || edges[0] <= edges[1]) return;
  checks.fail("ERR_INVALID_ARG_VALUE The edges in bins must not decrease, but {} follows {}",
              edges[1], edges[0]);
}
