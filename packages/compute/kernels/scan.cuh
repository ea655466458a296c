// A scan that starts again at each head of a segment, in one pass over its input. It takes as long
// for one huge segment as for many tiny ones.
// The program defines `Reducer`, `run_bytes`, `threads`, and `packs` for each thread.
#pragma once

#include "prefix.cuh"
#include "tile.cuh"

using State = Reducer::State;
using Result = Reducer::Result;

// Sums up a run of elements, or if that has a head, those from the last head on.
struct Run {
  State state;
  int has_head;
};
static_assert(sizeof(Run) <= run_bytes);

// Bit i tells whether `position + i` is a head. `heads` is from mark_heads in offsets.cu.
INLINE unsigned marked_heads(const void* heads, Index position) {
  const unsigned* words = (const unsigned*)heads + position / 32;
  return __funnelshift_r(words[0], words[1], position % 32);
}

// Calls `emit(position, count, heads, state, values)` for each pack, with the state before it.
template <class Heads, class Emit>
INLINE void scan_tile(const Input& input, const Layout& layout, const Reducer& reducer, State start,
                      Index size, void* tree, Heads heads_at, Emit emit) {
  constexpr int step = 32 * pack;
  using WarpScan = cub::WarpScan<Run>;
  __shared__ typename WarpScan::TempStorage storage[threads / 32];
  const Run identity{reducer.identity(), 0};
  const auto combine = [&](const Run& a, const Run& b) {
    return b.has_head ? b : Run{reducer.combine(a.state, b.state), a.has_head};
  };

  const Index first = thread_index() / 32 * (packs * step) + lane_id() * pack;
  const int left = at_most(size - first, packs * step);
  const auto count = [&](int u) { return min(left - u * step, pack); };
  const Tile<packs> tile(input, layout, first, step, count);

  Value values[packs][pack];
  Run before[packs], of_warp = identity;
  // Each pack's heads, and whether the element after it is one.
  uint64 all_heads = 0;
  static_assert(packs * (pack + 1) <= 64);
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const Index position = first + u * step;
    const unsigned heads = count(u) > 0 ? heads_at(position) & (2 << pack) - 1 : 0;
    all_heads |= (uint64)heads << u * (pack + 1);
    Run own = identity;
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i >= count(u)) break;
      values[u][i] = input.evaluate(tile.packs[u], i, position + i, reducer.checks);
      if (heads >> i & 1) own = {start, 1};
      own.state = reducer.append(own.state, values[u][i], position + i);
    }
    WarpScan scan(storage[warp_id()]);
    Run inclusive, exclusive;
    scan.Scan(own, inclusive, exclusive, combine);
    before[u] = lane_id() == 0 ? of_warp : combine(of_warp, exclusive);
    of_warp = combine(of_warp, scan.Broadcast(inclusive, 31));
  }

  const Run before_warp = sum_before_warp<threads>(tree, of_warp, identity, combine);
#pragma unroll
  for (int u = 0; u < packs; u++) {
    if (count(u) <= 0) break;
    const unsigned heads = all_heads >> u * (pack + 1);
    emit(first + u * step, count(u), heads, combine(before_warp, before[u]).state, values[u]);
  }
}
