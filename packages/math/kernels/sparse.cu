// Builds CSR from triplets. The program defines `T`, the type of the values.

// In the order of `indexTypes` in src/sparse/arguments.ts.
enum IndexType { int32, uint32, int64, uint64 };

// A uint64 that does not fit comes out negative, and so out of range.
__device__ Index index_at(const void* indices, int type, Index i) {
  if (type == int32) return ((const int*)indices)[i];
  return type == uint32 ? ((const unsigned*)indices)[i] : ((const Index*)indices)[i];
}

// The first of some ascending values that is not below `value`.
__device__ int lower_bound(const int* values, int count, Index value) {
  int low = 0, high = count;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (values[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

extern "C" __global__ void narrow_indices(const void* indices, Index count, int type, Index limit,
                                          int* narrowed, unsigned* first_wrong) {
  FOR_EACH(i, count) {
    const Index index = index_at(indices, type, i);
    if (index < 0 || index >= limit) atomicMin(first_wrong, (unsigned)i);
    narrowed[i] = index;
  }
}

// Offsets start at 0, never decrease, and end at `total`.
extern "C" __global__ void check_offsets(const int* offsets, Index count, int total,
                                         unsigned* first_wrong) {
  FOR_EACH(i, count) {
    const bool is_in_order = i == 0 ? offsets[0] == 0 : offsets[i] >= offsets[i - 1];
    if (!is_in_order || (i == count - 1 && offsets[i] != total))
      atomicMin(first_wrong, (unsigned)i);
  }
}

extern "C" __global__ void rows_from_offsets(int* rows, Index count, const int* offsets,
                                             int row_count) {
  FOR_EACH(i, count) rows[i] = lower_bound(offsets + 1, row_count, i + 1);
}

extern "C" __global__ void offsets_from_rows(int* offsets, Index count, const int* rows,
                                             int total) {
  FOR_EACH(i, count) offsets[i] = lower_bound(rows, total, i);
}

extern "C" __global__ void count_up(int* positions, Index count) {
  FOR_EACH(i, count) positions[i] = i;
}

// Whether a sorted triplet is the first at its place in the matrix.
__device__ bool is_first(const int* rows, const int* columns, Index count, Index i) {
  return i < count && (i == 0 || rows[i] != rows[i - 1] || columns[i] != columns[i - 1]);
}

// This and `merge` take one thread for each triplet, in blocks of one size.
extern "C" __global__ void count_places(const int* rows, const int* columns, Index count,
                                        int* block_counts) {
  const Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x;
  const int places = __syncthreads_count(is_first(rows, columns, count, i));
  if (threadIdx.x == 0) block_counts[blockIdx.x] = places;
}

extern "C" __global__ void merge(const int* rows, const int* columns, Index count,
                                 const int* positions, const void* values, const int* block_starts,
                                 int* merged_rows, int* merged_columns, void* merged_values) {
  __shared__ int warp_counts[32];
  const Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const bool leads = is_first(rows, columns, count, i);
  const unsigned leaders = __ballot_sync(~0u, leads);
  if (lane == 0) warp_counts[warp] = __popc(leaders);
  __syncthreads();
  if (!leads) return;
  int place = block_starts[blockIdx.x] + __popc(leaders & ((1u << lane) - 1));
  for (int before = 0; before < warp; before++) place += warp_counts[before];

  using Wide = Traits<T>::Wide;
  Wide sum = Wide(((const T*)values)[positions[i]]);
  for (Index j = i + 1; j < count && !is_first(rows, columns, count, j); j++)
    sum = sum + Wide(((const T*)values)[positions[j]]);
  merged_rows[place] = rows[i];
  merged_columns[place] = columns[i];
  ((T*)merged_values)[place] = T(sum);
}

extern "C" __global__ void to_dense(const void* values, Index count, const int* columns,
                                    const int* offsets, int row_count, void* dense,
                                    Index row_stride, Index column_stride) {
  FOR_EACH(i, count) {
    const Index row = lower_bound(offsets + 1, row_count, i + 1);
    ((T*)dense)[row * row_stride + columns[i] * column_stride] = ((const T*)values)[i];
  }
}
