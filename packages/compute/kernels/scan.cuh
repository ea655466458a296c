// A scan that starts again at each head of a segment, in one pass over its input. It takes as long
// for one huge segment as for many tiny ones.
// The program defines `Reducer`, `run_bytes`, `threads`, and `packs` for each thread.
#pragma once

#include "prefix.cuh"

using State = Reducer::State;
using Result = Reducer::Result;

// Sums up a run of elements, or if that has a head, those from the last head on.
struct Run {
  State state;
  int has_head;
};
static_assert(sizeof(Run) <= run_bytes);

// A thread's heads, with that of the element after its own, are the bits of one word.
constexpr int items = packs * pack;
static_assert(items < 32);

// Bit i tells whether `position + i` is a head. `heads` is from mark_heads in offsets.cu.
INLINE unsigned marked_heads(const void* heads, Index position) {
  const unsigned* words = (const unsigned*)heads + position / 32;
  return __funnelshift_r(words[0], words[1], position % 32);
}

constexpr int widest = sizeof(Value) > sizeof(Result) ? sizeof(Value) : sizeof(Result);

// A pack in shared memory, whose results replace its values.
union Cell {
  // Aligns it for one access.
  Word<pack == 1 ? 1 : pack * widest> whole;
  Pack<Value, pack> values;
  Pack<Result, pack> results;
};

// A warp's packs. Neighbouring lanes load and store neighbouring packs, but each lane scans a run
// of them. With an odd number in a run, neither has bank conflicts.
struct WarpTile {
  Cell* cells;
  Index whole_size, first;
  int size;

  INLINE WarpTile(Index whole_size)
      : whole_size(whole_size), first(thread_index() / 32 * (32 * items)) {
    __shared__ Cell of_block[threads * packs];
    cells = of_block + warp_id() * 32 * packs;
    size = at_most(whole_size - first, 32 * items);
  }

  // The elements that cell `index` has.
  INLINE int count(int index) const { return min(size - index * pack, pack); }

  INLINE void load(const Input& input, const Layout& layout, checks& checks) const {
    prefetch_later_tile(input, layout, threads * items, whole_size);
    const auto count_of = [&](int u) { return count(32 * u + lane_id()); };
    const Tile<packs> tile(input, layout, first + lane_id() * pack, 32 * pack, count_of);
#pragma unroll
    for (int u = 0; u < packs; u++) {
      const int index = 32 * u + lane_id();
      Cell cell;
#pragma unroll
      for (int i = 0; i < pack; i++) {
        if (i >= count(index)) continue;
        cell.values.items[i] = input.evaluate(tile.packs[u], i, first + index * pack + i, checks);
      }
      cells[index] = cell;
    }
    __syncwarp();
  }

  INLINE void store_results(Result* output, const Layout& layout) const {
    __syncwarp();
    Result* to = output + first + lane_id() * pack;
    if (layout.rank == 0 && size == 32 * items && Pack<Result, pack>::fits(to)) {
#pragma unroll
      for (int u = 0; u < packs; u++)
        Cell(cells[32 * u + lane_id()]).results.store(to + u * 32 * pack);
      return;
    }
#pragma unroll 1
    for (int index = lane_id(); count(index) > 0; index += 32) {
      const Index position = first + index * pack;
      const Cell cell = cells[index];
      if (layout.rank == 0)
        store_contiguous(output + position, count(index), cell.results);
      else
        store_at(output, layout, Place(layout, position), position, count(index), cell.results);
    }
  }
};

// Calls `visit(position, heads, before, after, result)` for each element of the tile, with the
// states before and after it. Bit 0 of `heads` is the element's own, and bit 1 the next one's.
template <class Heads, class Visit>
INLINE void scan_tile(const WarpTile& tile, const Reducer& reducer, State start, void* tree,
                      Heads heads_at, Visit visit) {
  using WarpScan = cub::WarpScan<Run>;
  __shared__ typename WarpScan::TempStorage storage[threads / 32];
  const Run identity{reducer.identity(), 0};
  const auto combine = [&](const Run& a, const Run& b) {
    return b.has_head ? b : Run{reducer.combine(a.state, b.state), a.has_head};
  };

  Cell* cells = tile.cells + lane_id() * packs;
  const Index first = tile.first + lane_id() * items;
  const int count = min(tile.size - lane_id() * items, items);
  const unsigned heads = count > 0 ? heads_at(first) : 0;
  // Most lanes have all their elements and no head, and need to test for neither.
  const bool is_plain = __all_sync(all_lanes, count == items && heads % (2u << items) == 0);
  const auto for_each_cell = [&](auto take) {
    if (is_plain) {
#pragma unroll
      for (int u = 0; u < packs; u++) take(u, pack, 0u);
    } else {
#pragma unroll 1
      for (int u = 0; u * pack < count; u++) take(u, count - u * pack, heads >> u * pack);
    }
  };

  Run own = identity;
  for_each_cell([&](int u, int count, unsigned heads) {
    const Cell cell = cells[u];
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i >= count) continue;
      if (heads >> i & 1) own = {start, 1};
      own.state = reducer.append(own.state, cell.values.items[i], first + u * pack + i);
    }
  });
  WarpScan scan(storage[warp_id()]);
  Run inclusive, exclusive;
  scan.Scan(own, inclusive, exclusive, combine);
  const Run before_warp =
      sum_before_warp<threads>(tree, scan.Broadcast(inclusive, 31), identity, combine);

  State state = (lane_id() == 0 ? before_warp : combine(before_warp, exclusive)).state;
  for_each_cell([&](int u, int count, unsigned heads) {
    const Cell cell = cells[u];
    Cell done;
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i >= count) continue;
      const Index position = first + u * pack + i;
      const State before = heads >> i & 1 ? start : state;
      state = reducer.append(before, cell.values.items[i], position);
      visit(position, heads >> i, before, state, done.results.items[i]);
    }
    cells[u] = done;
  });
}
