// Tells each block of a single-pass scan the sum of the blocks before it.
//
// CUB's decoupled look-back adds whichever sums happen to be ready, so its float results vary from
// run to run. Here the sums form a fixed tree. Level 0 has one for each block, and each further
// level one for 32 of the level below, which the last of their blocks publishes. A block needs at
// most 31 from each level, and a warp waits for each level. As in CUB, this relies on the GPU
// starting blocks in the order of their indices.
#pragma once

#include "tile.cuh"

// Every 32 bits of a sum travel with a flag of their own, so no fence is needed. Sums that
// shared a cache line would hold one another up.
template <class T>
struct alignas(128) Published {
  static constexpr int count = (sizeof(T) + 3) / 4;
  volatile uint64 words[count];

  INLINE void put(const T& value) {
    unsigned parts[count] = {};
    memcpy(parts, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < count; i++) words[i] = 1ull << 32 | parts[i];
  }

  INLINE T wait() const {
    unsigned parts[count];
    for (bool is_whole = false; !is_whole;) {
      is_whole = true;
#pragma unroll
      for (int i = 0; i < count; i++) {
        const uint64 word = words[i];
        parts[i] = word, is_whole &= word >> 32 != 0;
      }
      if (!is_whole) __nanosleep(100);
    }
    T value;
    memcpy(&value, parts, sizeof value);
    return value;
  }
};

// All threads call it with the sum of their warp, and get the sum of all warps before theirs in the
// grid. `tree` is zeroed memory of the size that src/engine/prefix.ts gives.
template <int Threads, class T, class Combine>
INLINE T sum_before_warp(void* tree, T of_warp, T identity, Combine combine) {
  constexpr int warps = Threads / 32, most_levels = 7;
  static_assert(warps >= most_levels);
  using WarpScan = cub::WarpScan<T>;
  using ShortScan = cub::WarpScan<T, warps>;
  __shared__ typename WarpScan::TempStorage storage[warps];
  __shared__ typename ShortScan::TempStorage short_storage[32];
  __shared__ T of_warps[warps], of_levels[most_levels];

  const int lane = lane_id(), level = warp_id();
  if (lane == 0) of_warps[warp_id()] = of_warp;
  __syncthreads();
  T in_block = of_warps[lane % warps];
  ShortScan(short_storage[threadIdx.x / warps]).InclusiveScan(in_block, in_block, combine);
  WarpScan scan(storage[warp_id()]);

  const int levels = (32 - __clz(gridDim.x - 1) + 4) / 5;
  if (level < levels) {
    const auto size_of = [](int level) { return ((gridDim.x - 1) >> 5 * level) + 1; };
    auto* sums = (Published<T>*)tree;
    for (int below = 0; below < level; below++) sums += size_of(below);
    if (level == 0 && lane == warps - 1) sums[blockIdx.x].put(in_block);
    __syncwarp();

    const unsigned own = blockIdx.x >> 5 * level, before = own % 32;
    const bool is_last = level < levels - 1 && (blockIdx.x + 1) % (32u << 5 * level) == 0;
    T sum = lane < before || is_last ? sums[own - before + lane].wait() : identity;
    scan.InclusiveScan(sum, sum, combine);
    if (is_last && lane == 31) sums[size_of(level) + own / 32].put(sum);
    if (lane == max(before, 1u) - 1) of_levels[level] = before > 0 ? sum : identity;
  }
  __syncthreads();

  const T of_earlier_warps = scan.Broadcast(in_block, max(warp_id(), 1) - 1);
  T sum = warp_id() > 0 ? of_earlier_warps : identity;
#pragma unroll 1
  for (int each = 0; each < levels; each++) sum = combine(of_levels[each], sum);
  return sum;
}

// Asks the L2 cache for the tile of a block that will start soon. While blocks wait for one
// another, the memory would otherwise be idle.
INLINE void prefetch_later_tile(const Input& input, const Layout& layout, int tile, Index size) {
#if __CUDA_ARCH__ >= 900
  constexpr int bytes_ahead = 3 << 20;
  const int tiles_ahead = bytes_ahead / (tile * (int)sizeof(Input::Loaded) / pack);
  const Index first = ((Index)blockIdx.x + tiles_ahead) * tile;
  if (threadIdx.x != 0 || layout.rank > 0 || first + tile > size) return;
  Input::Loaded unused;
  input.for_each_array(unused, [&](auto* array, auto&, int) {
    const uint64 start = (uint64)(array + first) / 16 * 16;
    const unsigned bytes = tile * sizeof *array / 16 * 16;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "r"(bytes));
  });
#endif
}
