// Moves the elements that are kept to the front, in order and in one pass. The input's values are
// Candidates. The program defines `threads`, and `packs` of one element for each thread.
#include "prefix.cuh"

using Item = decltype(Value::value);
static_assert(pack == 1 && packs <= 32);

template <class T>
INLINE T filler_of(Index padding) {
  if constexpr (is_signed<T>)
    return padding;
  else
    return {};
}

// Each lane has an element of each 32. Bit u of `chosen` tells whether it writes its u-th.
INLINE void write_chosen(Item* to, const Item (&items)[packs], unsigned chosen) {
  const unsigned lower_lanes = (1u << lane_id()) - 1;
  unsigned written = 0;
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const bool is_chosen = chosen >> u & 1;
    const unsigned lanes = __ballot_sync(all_lanes, is_chosen);
    if (is_chosen) to[written + __popc(lanes & lower_lanes)] = items[u];
    written += __popc(lanes);
  }
}

// It writes how many are kept to `count`, and the rest to `others` unless that is null. With
// `is_padded` the end of the output gets `padding`, or zeros if Item is no index.
__global__ __launch_bounds__(threads, sizeof(Item) <= 32 ? 2 : 1) void select(
    INPUT_PARAMETERS void* output, void* count, bool is_count_wide, void* others, bool is_padded,
    Index padding, Index size, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Input input = INPUT;
  prefetch_later_tile(input, layout, threads * packs, size);
  const Index warp_first = thread_index() / 32 * (packs * 32), first = warp_first + lane_id();
  const int warp_size = at_most(size - warp_first, packs * 32),
            own = (warp_size - lane_id() + 31) / 32;
  const auto has = [&](int u) { return int(u < own); };
  const Tile<packs> tile(input, layout, first, 32, has);

  Item items[packs];
  unsigned kept = 0;
  with_count<packs>(has, [&](auto has) {
#pragma unroll
    for (int u = 0; u < packs; u++) {
      if (!has(u)) continue;
      const Value candidate = input.evaluate(tile.packs[u], 0, first + u * 32, checks);
      items[u] = candidate.value;
      if (candidate.is_kept) kept |= 1u << u;
    }
  });
  int of_warp = __popc(kept);
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    of_warp += __shfl_xor_sync(all_lanes, of_warp, distance);
  }
  const Index before =
      sum_before_warp<threads, Index>(tree, of_warp, 0, [](Index a, Index b) { return a + b; });

  write_chosen((Item*)output + before, items, kept);
  const Index dropped_before = warp_first - before;
  if (others) write_chosen((Item*)others + dropped_before, items, ~kept & (1ull << own) - 1);
  if (is_padded) {
    // Each warp pads for the elements that it drops, from the end backwards.
    const int dropped = warp_size - of_warp;
    Item* from = (Item*)output + size - dropped_before - dropped;
    for (int i = lane_id(); i < dropped; i += 32) from[i] = filler_of<Item>(padding);
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == threads - 1) {
    if (is_count_wide)
      *(long long*)count = before + of_warp;
    else
      *(int*)count = before + of_warp;
  }
}

// Puts the others after those that were kept. The grid is that of select.
__global__ __launch_bounds__(threads) void append_others(void* output, const void* count,
                                                         bool is_count_wide, const void* others,
                                                         Index size) {
  const Index kept = is_count_wide ? *(const long long*)count : *(const int*)count;
  const Index first = (Index)blockIdx.x * (packs * threads) + threadIdx.x;
  const int left = at_most(size - kept - first, packs * threads);
  const Item* __restrict__ from = (const Item*)others + first;
  Item* __restrict__ to = (Item*)output + kept + first;
#pragma unroll 8
  for (int i = 0; i < left; i += threads) to[i] = from[i];
}
