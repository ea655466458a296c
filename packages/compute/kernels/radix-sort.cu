// Sorts long rows by one byte in each pass, from the lowest: Adinets and Merrill's Onesweep.
// The program defines `radix_threads`, and `radix_items` for each thread.
#include "keys.cuh"

constexpr int digits = 256, passes = sizeof(Key);
constexpr int radix_tile = radix_threads * radix_items;

// Adds to zeroed `counts`, of shape [rows, passes, digits]. A block takes `span` keys of a row.
__global__ __launch_bounds__(digits) void count_digits(const void* keys, void* counts, Index length,
                                                       int parts, int span, bool is_descending) {
  constexpr int batch = 16;
  __shared__ unsigned of_block[passes][digits];
  const Direction direction(is_descending);
  const Index row = blockIdx.x / parts, first = (Index)(blockIdx.x % parts) * span;
  const Key* from = (const Key*)keys + row * length + first;
  const int size = at_most(length - first, span);

  for (int pass = 0; pass < passes; pass++) of_block[pass][threadIdx.x] = 0;
  __syncthreads();
  for (int done = threadIdx.x; done < size; done += batch * digits) {
    Key loaded[batch];
#pragma unroll
    for (int u = 0; u < batch; u++)
      loaded[u] = done + u * digits < size ? from[done + u * digits] : 0;
#pragma unroll
    for (int u = 0; u < batch; u++) {
      if (done + u * digits >= size) break;
      const Key key = direction.encode(loaded[u]);
#pragma unroll
      for (int pass = 0; pass < passes; pass++)
        atomicAdd(&of_block[pass][key >> 8 * pass & 255], 1);
    }
  }
  __syncthreads();
  for (int pass = 0; pass < passes; pass++) {
    const unsigned count = of_block[pass][threadIdx.x];
    if (count) atomicAdd((uint64*)counts + (row * passes + pass) * digits + threadIdx.x, count);
  }
}

// What a tile tells the later ones of a digit: first its own count, and then where its keys end.
// The top byte says which, and of what pass, so the memory is zeroed only once.
struct Progress {
  volatile uint64* own;
  int pass;
  static constexpr uint64 value_mask = (1ull << 56) - 1;

  INLINE void put_count(uint64 count) const { *own = uint64(2 * pass + 1) << 56 | count; }
  INLINE void put_end(uint64 end) const { *own = uint64(2 * pass + 2) << 56 | end; }

  // Adds up counts back to the nearest tile that knows its end. The first of a row always will.
  INLINE uint64 look_back(int tiles_before) const {
    // Reading a few at once hides their latency.
    constexpr int look_batch = 4;
    uint64 start = 0;
    for (int back = 1;;) {
      uint64 words[look_batch];
#pragma unroll
      for (int i = 0; i < look_batch; i++)
        words[i] = own[-(Index)min(back + i, tiles_before) * digits];
#pragma unroll
      for (const uint64 word : words) {
        const int kind = int(word >> 56) - 2 * pass;
        if (kind <= 0) break;
        start += word & value_mask, back++;
        if (kind == 2) return start;
      }
    }
  }
};

struct DigitOf {
  int shift;
  INLINE unsigned Digit(Key key) const { return key >> shift & 255; }
};

// A block moves one tile of a row. Between the passes, keys stay encoded. `sorted_keys` may be null
// in the last.
__global__ __launch_bounds__(radix_threads,
                             2) void sort_pass(const void* keys, const void* payloads,
                                               void* sorted_keys, void* sorted_payloads,
                                               const void* counts, void* progress_words,
                                               Index length, int tiles, int pass,
                                               bool is_descending) {
  using Rank = cub::BlockRadixRankMatchEarlyCounts<radix_threads, 8, false>;
  using Scan = cub::BlockScan<uint64, radix_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ union {
    typename Rank::TempStorage rank;
    Key keys[radix_tile];
    Payload payloads[has_payload ? radix_tile : 1];
  } shared;
  __shared__ typename Scan::TempStorage scan_storage;
  // For each digit, what to add to a key's rank in the tile for its index in the output.
  __shared__ Index moves[digits];

  const Direction direction(is_descending);
  const DigitOf digit_of{8 * pass};
  const int tile = blockIdx.x % tiles;
  const Index row = blockIdx.x / tiles, row_start = row * length, first = (Index)tile * radix_tile;
  const int size = at_most(length - first, radix_tile);
  const int own_first = warp_id() * 32 * radix_items + lane_id();
  const bool has_digit = threadIdx.x < digits;
  const Progress progress{(uint64*)progress_words + (Index)blockIdx.x * digits + threadIdx.x, pass};

  // The places past the row's end get the last key, and so stay at the end.
  Key own[radix_items];
  const Key* from = (const Key*)keys + row_start + first + own_first;
  const Key filler = Order<Number>::last;
#pragma unroll
  for (int u = 0; u < radix_items; u++) own[u] = own_first + 32 * u < size ? from[32 * u] : filler;
  if (pass == 0) {
#pragma unroll
    for (int u = 0; u < radix_items; u++) {
      if (own_first + 32 * u < size) own[u] = direction.encode(own[u]);
    }
  }

  uint64 start = 0;
  if (tile == 0) {
    if (has_digit) start = ((const uint64*)counts)[(row * passes + pass) * digits + threadIdx.x];
    Scan(scan_storage).ExclusiveSum(start, start);
  }
  int ranks[radix_items], first_rank[1], count;
  Rank(shared.rank).RankKeys(own, ranks, digit_of, first_rank, [&](int (&bins)[1]) {
    count = bins[0];
    if (has_digit && tile > 0) progress.put_count(count);
    if (has_digit && tile == 0) progress.put_end(start + count);
  });
  __syncthreads();
#pragma unroll
  for (int u = 0; u < radix_items; u++) shared.keys[ranks[u]] = own[u];

  Payload carried[radix_items];
  if constexpr (has_payload) {
#pragma unroll
    for (int u = 0; u < radix_items; u++) {
      const int i = own_first + 32 * u;
      if (i < size) carried[u] = payload_at(payloads, row_start, first + i);
    }
  }
  if (has_digit) {
    if (tile > 0) progress.put_end((start = progress.look_back(tile)) + count);
    moves[threadIdx.x] = row_start + start - first_rank[0];
  }
  __syncthreads();

  // Neighbouring threads now have neighbouring keys, so the writes are coalesced.
  unsigned char digit[radix_items];
#pragma unroll
  for (int u = 0; u < radix_items; u++) {
    const int rank = threadIdx.x + u * radix_threads;
    const Key key = shared.keys[rank];
    digit[u] = digit_of.Digit(key);
    if (rank >= size || !sorted_keys) continue;
    ((Key*)sorted_keys)[moves[digit[u]] + rank] = pass == passes - 1 ? direction.decode(key) : key;
  }
  if constexpr (has_payload) {
    __syncthreads();
#pragma unroll
    for (int u = 0; u < radix_items; u++) {
      if (own_first + 32 * u < size) shared.payloads[ranks[u]] = carried[u];
    }
    __syncthreads();
#pragma unroll
    for (int u = 0; u < radix_items; u++) {
      const int rank = threadIdx.x + u * radix_threads;
      if (rank < size) ((Payload*)sorted_payloads)[moves[digit[u]] + rank] = shared.payloads[rank];
    }
  }
}
