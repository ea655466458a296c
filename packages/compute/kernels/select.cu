// Moves the elements that are kept to the front, in order and in one pass. The input's values are
// Candidates. The program defines `threads`, and `packs` of one element for each thread.
#include "prefix.cuh"
#include "tile.cuh"

using Item = decltype(Value::value);
static_assert(pack == 1 && packs <= 32);

INLINE Index read_count(const void* count, bool is_wide) {
  return is_wide ? *(const long long*)count : *(const int*)count;
}

template <class T>
INLINE T filler_of(Index padding) {
  if constexpr (is_signed<T>)
    return padding;
  else
    return {};
}

// It writes how many there are to `count`. With `is_rest` it reads that instead, and puts the
// others after them. With `is_padded` the end of the output gets `padding`, or zeros if Item is no
// index.
__global__ __launch_bounds__(threads, least_blocks) void select(
    INPUT_PARAMETERS void* output, void* count, bool is_count_wide, bool is_rest, bool is_padded,
    Index padding, Index size, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Input input = INPUT;
  const Index first = thread_index() / 32 * (packs * 32) + lane_id();
  const int left = at_most(size - first, packs * 32);
  const Tile<packs> tile(input, layout, first, 32, [&](int u) { return int(u * 32 < left); });

  Item items[packs];
  unsigned kept = 0;
#pragma unroll
  for (int u = 0; u < packs; u++) {
    if (u * 32 >= left) break;
    const Value candidate = input.evaluate(tile.packs[u], 0, first + u * 32, checks);
    items[u] = candidate.value;
    kept |= unsigned(candidate.is_kept != is_rest) << u;
  }
  int of_warp = __popc(kept);
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    of_warp += __shfl_xor_sync(all_lanes, of_warp, distance);
  }
  const Index before =
      sum_before_warp<threads, Index>(tree, of_warp, 0, [](Index a, Index b) { return a + b; });

  Item* to = (Item*)output + before + (is_rest ? read_count(count, is_count_wide) : 0);
  const unsigned lower_lanes = (1u << lane_id()) - 1;
  int written = 0;
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const bool is_kept = kept >> u & 1;
    const unsigned lanes = __ballot_sync(all_lanes, is_kept);
    if (is_kept) to[written + __popc(lanes & lower_lanes)] = items[u];
    written += __popc(lanes);
  }

  if (is_padded) {
    // Each warp pads for the elements that it drops, from the end backwards.
    const Index warp_first = first - lane_id();
    const int dropped = at_most(size - warp_first, packs * 32) - of_warp;
    const Item filler = filler_of<Item>(padding);
    Item* from = (Item*)output + size - (warp_first - before) - dropped;
    for (int i = lane_id(); i < dropped; i += 32) from[i] = filler;
  }
  if (!is_rest && blockIdx.x == gridDim.x - 1 && threadIdx.x == threads - 1) {
    if (is_count_wide)
      *(long long*)count = before + of_warp;
    else
      *(int*)count = before + of_warp;
  }
}
