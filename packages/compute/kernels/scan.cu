// Scans rows of `length` elements, or with `heads`, ragged segments.
#include "scan.cuh"

__global__ __launch_bounds__(threads, least_blocks) void scan(
    INPUT_PARAMETERS void* output, const void* initial, bool is_exclusive, Index size, Index length,
    uint64 reciprocal, const void* heads, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Reducer reducer{checks, 0};
  const State start = start_of(reducer, initial);
  const auto heads_at = [&](Index position) -> unsigned {
    if (heads) return marked_heads(heads, position);
    if (length == size) return position == 0;
    Index column;
    divide(position, length, reciprocal, column);
    unsigned bits = 0;
#pragma unroll 1
    for (Index i = column == 0 ? 0 : length - column; i < pack; i += length) bits |= 1 << i;
    return bits;
  };
  const auto emit = [&](Index position, int count, unsigned bits, State state,
                        const Value* values) {
    Pack<Result, pack> results;
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i >= count) break;
      const State before = bits >> i & 1 ? start : state;
      state = reducer.append(before, values[i], position + i);
      results.items[i] = reducer.finish(is_exclusive ? before : state, 0, 0);
    }
    store((Result*)output, layout, position, count, results);
  };
  scan_tile(INPUT, layout, reducer, start, size, tree, heads_at, emit);
}
