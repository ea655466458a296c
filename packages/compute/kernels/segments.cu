// Reduces ragged segments: a scan that keeps only the last value of each. The program defines
// `Offset`.
#include "scan.cuh"

__global__ __launch_bounds__(threads, least_blocks) void reduce_segments(
    INPUT_PARAMETERS void* results, const void* initial, double correction, const void* offsets,
    Index segments, Index size, const void* heads, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Reducer reducer{checks, correction};
  const Offset* bounds = (const Offset*)offsets;
  const auto heads_at = [&](Index position) { return marked_heads(heads, position); };
  const WarpTile tile(size);
  tile.load(INPUT, layout, checks);
  Index segment = -2;
  scan_tile(tile, reducer, start_of(reducer, initial), tree, heads_at,
            [&](Index position, unsigned bits, State, State after, Result&) {
              if (!(bits & 2)) return;
              // It is the segment after this thread's last, unless there are empty ones between.
              const bool is_next =
                  segment >= -1 && segment + 1 < segments && (Index)bounds[segment + 2] > position;
              segment = is_next ? segment + 1
                                : segment_at<Index, Offset>(position, bounds, segments + 1) - 1;
              if (segment < 0 || segment >= segments) return;
              const Index first = bounds[segment];
              ((Result*)results)[segment] = reducer.finish(after, first, position + 1 - first);
            });
}

// The scan never meets these.
__global__ void reduce_empty_segments(void* results, const void* initial, double correction,
                                      const void* offsets, Index segments, bool must_fail,
                                      checks checks) {
  const Index i = thread_index();
  const Offset* own = (const Offset*)offsets + i;
  if (i >= segments || own[0] != own[1]) return;
  if (must_fail) checks.fail("ERR_INVALID_ARG_VALUE Segment {} is empty, and so has no result", i);
  const Reducer reducer{checks, correction};
  ((Result*)results)[i] = reducer.finish(start_of(reducer, initial), 0, 0);
}
