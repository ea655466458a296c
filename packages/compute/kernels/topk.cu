// Finds the first k keys of a stable sort, in one pass. A warp keeps the best of its part of a row
// in a sorted list, and few of the later keys beat the last of those. The program defines
// `topk_threads`, and `most_k`.
#include "keys.cuh"

struct BestList {
  Key* keys;
  unsigned* indices;
  int k, size;
  Key worst;

  // An equal key does not, since it comes later.
  INLINE bool takes(Key key) const { return size < k || key < worst; }

  // The whole warp calls it, with a key that the list takes.
  INLINE void insert(Key key, unsigned index) {
    size = min(size + 1, k);
#pragma unroll 1
    for (int i = (size - 1) / 32 * 32 + lane_id();; i -= 32) {
      const bool changes = i == size - 1 || (i < size && key < keys[i]);
      const bool shifts = changes && i > 0 && key < keys[i - 1];
      const Key next_key = shifts ? keys[i - 1] : key;
      const unsigned next_index = shifts ? indices[i - 1] : index;
      const bool goes_on = __ballot_sync(all_lanes, shifts) & 1;
      __syncwarp();
      if (changes) keys[i] = next_key, indices[i] = next_index;
      __syncwarp();
      if (!goes_on) break;
    }
    worst = keys[size - 1];
  }
};

// The results have the shape [rows, parts, k]. A part has `span` keys, at least k, and the last has
// the remainder too. The same kernel then finds the best of the parts, with their indices as
// `payloads`.
__global__ __launch_bounds__(topk_threads) void best_of_parts(const void* keys,
                                                              const void* payloads, void* best_keys,
                                                              void* best_payloads, Index rows,
                                                              Index length, Index parts, Index span,
                                                              int k, bool is_descending) {
  constexpr int batch = 8;
  __shared__ Key list_keys[topk_threads / 32][most_k];
  __shared__ unsigned list_indices[topk_threads / 32][most_k];
  const Direction direction(is_descending);
  const Index warp = thread_index() / 32, row = warp / parts, part = warp - row * parts;
  if (row >= rows) return;
  const Index first = part * span;
  const int size = part == parts - 1 ? length - first : span;
  const Key* from = (const Key*)keys + row * length + first;

  BestList best{list_keys[warp_id()], list_indices[warp_id()], k, 0, 0};
#pragma unroll 1
  for (int done = lane_id(); done - lane_id() < size; done += 32 * batch) {
    Key own[batch];
#pragma unroll
    for (int u = 0; u < batch; u++) own[u] = done + 32 * u < size ? from[done + 32 * u] : 0;
    bool has_any = false;
#pragma unroll
    for (int u = 0; u < batch; u++) has_any |= best.takes(own[u] = direction.encode(own[u]));
    if (!__any_sync(all_lanes, has_any)) continue;
#pragma unroll
    for (int u = 0; u < batch; u++) {
      bool is_pending = done + 32 * u < size;
      while (const unsigned lanes = __ballot_sync(all_lanes, is_pending && best.takes(own[u]))) {
        const int lane = __ffs(lanes) - 1;
        const Key key = shuffle_words(
            own[u], [&](unsigned word) { return __shfl_sync(all_lanes, word, lane); });
        best.insert(key, done - lane_id() + 32 * u + lane);
        is_pending &= lane_id() > lane;
      }
    }
  }
  for (int i = lane_id(); i < k; i += 32) {
    ((Key*)best_keys)[warp * k + i] = direction.decode(best.keys[i]);
    ((Payload*)best_payloads)[warp * k + i] =
        payload_at(payloads, row * length, first + best.indices[i]);
  }
}
