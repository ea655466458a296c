// One pass of a stable radix sort, on 8 bits of the keys. Its blocks have one thread for each
// digit. `counts` has a row for each digit, and in that a number for each tile of keys.

using Key = unsigned long long;

// As in src/sparse/sort.ts.
constexpr int digits = 256, per_lane = 16, tile = digits * per_lane;

// Returns `total` plus the values of the block's earlier threads, and adds all values to `total`.
__device__ int sum_before(int value, int& total) {
  __shared__ int of_warps[digits / 32];
  int sum = value;
  for (int apart = 1; apart < 32; apart *= 2) {
    const int earlier = __shfl_up_sync(~0u, sum, apart);
    if (threadIdx.x % 32 >= apart) sum += earlier;
  }
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  int before = 0;
  for (int warp = 0; warp < digits / 32; warp++) {
    if (warp == threadIdx.x / 32) before = total + (sum - value);
    total += of_warps[warp];
  }
  __syncthreads();
  return before;
}

extern "C" __global__ void count_digits(const Key* keys, Index count, int shift, int* counts) {
  __shared__ int found[digits];
  found[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (int u = 0; u < per_lane; u++) {
    const Index i = (Index)blockIdx.x * tile + u * digits + threadIdx.x;
    if (i < count) atomicAdd(&found[(keys[i] >> shift) % digits], 1);
  }
  __syncthreads();
  counts[threadIdx.x * gridDim.x + blockIdx.x] = found[threadIdx.x];
}

// A block turns one digit's counts into those of all earlier tiles.
extern "C" __global__ void scan_counts(int* counts, int tiles, int* totals) {
  counts += blockIdx.x * tiles;
  int total = 0;
  for (int first = 0; first < tiles; first += digits) {
    const int i = first + threadIdx.x;
    const int before = sum_before(i < tiles ? counts[i] : 0, total);
    if (i < tiles) counts[i] = before;
  }
  totals[blockIdx.x] = total;
}

extern "C" __global__ void scatter_by_digit(const Key* keys, const int* positions, Index count,
                                            int shift, const int* counts, const int* totals,
                                            Key* sorted_keys, int* sorted_positions) {
  // For each warp and digit: first how many keys it has, and then where they start.
  __shared__ int places[digits / 32][digits];
  for (auto& row : places) row[threadIdx.x] = 0;
  __syncthreads();
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Index first = (Index)blockIdx.x * tile + warp * 32 * per_lane + lane;
  Key own[per_lane];
  int ranks[per_lane];
#pragma unroll
  for (int u = 0; u < per_lane; u++) own[u] = first + 32 * u < count ? keys[first + 32 * u] : 0;
#pragma unroll
  for (int u = 0; u < per_lane; u++) {
    const int digit = (own[u] >> shift) % digits;
    unsigned alike = __ballot_sync(~0u, first + 32 * u < count);
    for (int bit = 1; bit < digits; bit *= 2)
      alike &= __ballot_sync(~0u, digit & bit) ^ (digit & bit ? 0 : ~0u);
    ranks[u] = places[warp][digit] + __popc(alike & ((1u << lane) - 1));
    __syncwarp();
    if (lane == __ffs(alike) - 1) places[warp][digit] += __popc(alike);
    __syncwarp();
  }

  // The tile is first sorted in shared memory, so that neighbouring threads write neighbouring
  // keys.
  __shared__ Key staged[tile];
  __shared__ int moves[digits];
  __syncthreads();
  int found = 0, in_tile = 0, in_all = 0;
  for (auto& row : places) found += row[threadIdx.x];
  int start = sum_before(found, in_tile);
  const int earlier = counts[threadIdx.x * gridDim.x + blockIdx.x];
  moves[threadIdx.x] = sum_before(totals[threadIdx.x], in_all) + earlier - start;
  for (auto& row : places) {
    const int of_warp = row[threadIdx.x];
    row[threadIdx.x] = start;
    start += of_warp;
  }
  __syncthreads();
#pragma unroll
  for (int u = 0; u < per_lane; u++) {
    ranks[u] += places[warp][(own[u] >> shift) % digits];
    if (first + 32 * u < count) staged[ranks[u]] = own[u];
  }
  __syncthreads();
  int targets[per_lane];
#pragma unroll
  for (int u = 0; u < per_lane; u++) {
    const int i = u * digits + threadIdx.x;
    if (i >= in_tile) continue;
    targets[u] = i + moves[(staged[i] >> shift) % digits];
    sorted_keys[targets[u]] = staged[i];
  }
  __syncthreads();
#pragma unroll
  for (int u = 0; u < per_lane; u++)
    if (first + 32 * u < count) staged[ranks[u]] = positions[first + 32 * u];
  __syncthreads();
#pragma unroll
  for (int u = 0; u < per_lane; u++) {
    const int i = u * digits + threadIdx.x;
    if (i < in_tile) sorted_positions[targets[u]] = staged[i];
  }
}
