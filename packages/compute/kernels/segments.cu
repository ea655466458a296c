// Reduces ragged segments: a scan that keeps only the last value of each. The program defines
// `Offset`.
#include "scan.cuh"

// For the segment whose last element is at `position`, if there is one. It is not inlined, since
// each element would have a copy.
__device__ __noinline__ void finish_segment(Result* results, const Offset* offsets, Index segments,
                                            Index position, State state, double correction) {
  const Index segment = segment_at<Index, Offset>(position, offsets, segments + 1) - 1;
  if (segment < 0 || segment >= segments) return;
  // Only combining can fail.
  checks unused;
  const Index first = offsets[segment];
  results[segment] = Reducer{unused, correction}.finish(state, first, position + 1 - first);
}

__global__ __launch_bounds__(threads, least_blocks) void reduce_segments(
    INPUT_PARAMETERS void* results, const void* initial, double correction, const void* offsets,
    Index segments, Index size, const void* heads, void* tree, LAYOUT_PARAMETER, checks checks) {
  const Reducer reducer{checks, correction};
  const State start = start_of(reducer, initial);
  const auto heads_at = [&](Index position) { return marked_heads(heads, position); };
  const auto emit = [&](Index position, int count, unsigned bits, State state,
                        const Value* values) {
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (i >= count) break;
      state = reducer.append(bits >> i & 1 ? start : state, values[i], position + i);
      if (bits >> i & 2) {
        finish_segment((Result*)results, (const Offset*)offsets, segments, position + i, state,
                       correction);
      }
    }
  };
  scan_tile(INPUT, layout, reducer, start, size, tree, heads_at, emit);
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
