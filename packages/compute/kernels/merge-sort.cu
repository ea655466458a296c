// Sorts short rows in shared memory. Each is padded to 2^row_bits places, and a block takes as many
// as it holds. CUB's BlockMergeSort would merge them all into one, at the cost of the longest row.
// The program defines `merge_threads`, and `merge_items` for each thread.
#include "keys.cuh"

constexpr int merge_tile = merge_threads * merge_items;

// Spreads the threads' runs over the banks.
INLINE int skewed(int place) { return place + place / 32; }

__global__ __launch_bounds__(merge_threads) void sort_short_rows(
    const void* keys, const void* payloads, void* sorted_keys, void* sorted_payloads, Index rows,
    int length, int row_bits, bool is_descending) {
  __shared__ Key tile[merge_tile + merge_tile / 32 + 1];
  __shared__ unsigned short origins[has_payload ? merge_tile + merge_tile / 32 : 1];
  const Direction direction(is_descending);
  const int row_places = 1 << row_bits, first = threadIdx.x * merge_items;
  // Calls `visit(place, row_start, column, is_real)` with coalesced accesses.
  const auto for_each_place = [&](auto visit) {
#pragma unroll
    for (int u = 0; u < merge_items; u++) {
      const int place = threadIdx.x + u * merge_threads, column = place & (row_places - 1);
      const Index row = ((Index)blockIdx.x * merge_tile + place) >> row_bits;
      visit(skewed(place), row * length, column, row < rows && column < length);
    }
  };

  for_each_place([&](int place, Index row_start, int column, bool is_real) {
    const Key bits = is_real ? ((const Key*)keys)[row_start + column] : 0;
    tile[place] = is_real ? direction.encode(bits) : Order<Number>::last;
  });
  __syncthreads();

  Key own[merge_items];
  int origin[merge_items];
#pragma unroll
  for (int i = 0; i < merge_items; i++) {
    own[i] = tile[skewed(first + i)], origin[i] = (first + i) & (row_places - 1);
  }
  // Swapping only neighbours keeps equal keys in order.
#pragma unroll
  for (int round = 0; round < merge_items; round++) {
#pragma unroll
    for (int i = round % 2; i + 1 < merge_items; i += 2) {
      const Key key = own[i];
      const int column = origin[i];
      if (own[i + 1] >= key) continue;
      own[i] = own[i + 1], own[i + 1] = key;
      origin[i] = origin[i + 1], origin[i + 1] = column;
    }
  }

#pragma unroll 1
  for (int run = merge_items;; run *= 2) {
#pragma unroll
    for (int i = 0; i < merge_items; i++) {
      tile[skewed(first + i)] = own[i];
      if constexpr (has_payload) origins[skewed(first + i)] = origin[i];
    }
    __syncthreads();
    if (run >= row_places) break;

    // Finds how many of the keys before this thread's share of two runs come from the left one.
    const int before = first & (2 * run - 1), middle = first - before + run, end = middle + run;
    int low = max(before - run, 0), high = min(before, run);
    while (low < high) {
      const int taken = (low + high) / 2;
      const bool takes_more =
          tile[skewed(middle - run + taken)] <= tile[skewed(middle + before - taken - 1)];
      if (takes_more)
        low = taken + 1;
      else
        high = taken;
    }
    int left = middle - run + low, right = middle + before - low;
    Key left_key = tile[skewed(left)], right_key = tile[skewed(min(right, end - 1))];
#pragma unroll
    for (int i = 0; i < merge_items; i++) {
      const bool is_left = right >= end || (left < middle && left_key <= right_key);
      const int place = is_left ? left++ : right++;
      own[i] = is_left ? left_key : right_key;
      if constexpr (has_payload) origin[i] = origins[skewed(place)];
      const Key next = tile[skewed(min(place + 1, end - 1))];
      if (is_left)
        left_key = next;
      else
        right_key = next;
    }
    __syncthreads();
  }

  for_each_place([&](int place, Index row_start, int column, bool is_real) {
    if (!is_real) return;
    if (sorted_keys) ((Key*)sorted_keys)[row_start + column] = direction.decode(tile[place]);
    if constexpr (has_payload) {
      ((Payload*)sorted_payloads)[row_start + column] =
          payload_at(payloads, row_start, origins[place]);
    }
  });
}
