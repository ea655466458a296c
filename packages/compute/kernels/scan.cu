// Scans rows of `length` elements, or with `heads`, ragged segments.
#include "scan.cuh"

__global__ __launch_bounds__(threads, least_blocks) void scan(
    INPUT_PARAMETERS void* output, const void* initial, bool is_exclusive, Index size, Index length,
    uint64 reciprocal, const void* heads, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Reducer reducer{checks, 0};
  const auto heads_at = [&](Index position) {
    if (heads) return marked_heads(heads, position);
    Index column;
    divide(position, length, reciprocal, column);
    const int step = at_most(length, items);
    unsigned bits = 0;
#pragma unroll 1
    for (int i = column == 0 ? 0 : at_most(length - column, items); i < items; i += step)
      bits |= 1 << i;
    return bits;
  };
  const WarpTile tile(size);
  tile.load(INPUT, layout, checks);
  scan_tile(tile, reducer, start_of(reducer, initial), tree, heads_at,
            [&](Index, unsigned, State before, State after, Result& result) {
              result = reducer.finish(is_exclusive ? before : after, 0, 0);
            });
  tile.store_results((Result*)output, layout);
}
