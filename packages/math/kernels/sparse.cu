// Builds CSR from triplets, and multiplies it by a vector. The program defines `T`, the type of the
// values.

// A triplet's row and column as one number, which sort.cu orders.
using Key = unsigned long long;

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

extern "C" __global__ void make_keys(Key* keys, Index count, const int* rows, const int* columns,
                                     int column_bits, int* positions) {
  FOR_EACH(i, count) {
    keys[i] = (Key)rows[i] << column_bits | columns[i];
    positions[i] = i;
  }
}

// Whether a sorted triplet is the first at its place in the matrix.
__device__ bool is_first(const Key* keys, Index count, Index i) {
  return i < count && (i == 0 || keys[i] != keys[i - 1]);
}

// This and `merge` take one thread for each triplet, in blocks of one size.
extern "C" __global__ void count_places(const Key* keys, Index count, int* block_counts) {
  const Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x;
  const int places = __syncthreads_count(is_first(keys, count, i));
  if (threadIdx.x == 0) block_counts[blockIdx.x] = places;
}

extern "C" __global__ void merge(const Key* keys, Index count, int column_bits,
                                 const int* positions, const void* values, const int* block_starts,
                                 int* merged_rows, int* merged_columns, void* merged_values) {
  __shared__ int warp_counts[32];
  const Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const bool leads = is_first(keys, count, i);
  const unsigned leaders = __ballot_sync(~0u, leads);
  if (lane == 0) warp_counts[warp] = __popc(leaders);
  __syncthreads();
  if (!leads) return;
  int place = block_starts[blockIdx.x] + __popc(leaders & ((1u << lane) - 1));
  for (int before = 0; before < warp; before++) place += warp_counts[before];

  using Wide = Traits<T>::Wide;
  Wide sum = Wide(((const T*)values)[positions[i]]);
  for (Index j = i + 1; j < count && !is_first(keys, count, j); j++)
    sum = sum + Wide(((const T*)values)[positions[j]]);
  merged_rows[place] = keys[i] >> column_bits;
  merged_columns[place] = keys[i] & ((Key(1) << column_bits) - 1);
  ((T*)merged_values)[place] = T(sum);
}

extern "C" __global__ void find_long_row(const int* offsets, Index count, int most,
                                         unsigned* first_long) {
  FOR_EACH(i, count - 1) {
    if (offsets[i + 1] - offsets[i] > most) atomicMin(first_long, (unsigned)i);
  }
}

// y = alpha * (the matrix times x) + beta * y. Each row has 2^lane_bits lanes of a warp.
extern "C" __global__ void multiply_vector(const int* offsets, const int* columns,
                                           const void* values, int rows, int lane_bits,
                                           const void* x, Index x_step, void* y, Index y_step,
                                           double alpha_re, double alpha_im, double beta_re,
                                           double beta_im) {
  const Index row = ((Index)blockIdx.x * blockDim.x + threadIdx.x) >> lane_bits;
  const unsigned lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
  T sum(0);
  if (row < rows) {
    const unsigned end = offsets[row + 1];
#pragma unroll 4
    for (unsigned i = offsets[row] + lane; i < end; i += lanes)
      sum = sum + ((const T*)values)[i] * ((const T*)x)[columns[i] * x_step];
  }
  sum = sum_of_lanes(sum, lanes);
  if (row >= rows || lane > 0) return;
  const T beta = Traits<T>::from(beta_re, beta_im);
  T& result = ((T*)y)[row * y_step];
  sum = Traits<T>::from(alpha_re, alpha_im) * sum;
  result = beta == T(0) ? sum : sum + beta * result;
}

extern "C" __global__ void to_dense(const void* values, Index count, const int* columns,
                                    const int* offsets, int row_count, void* dense,
                                    Index row_stride, Index column_stride) {
  FOR_EACH(i, count) {
    const Index row = lower_bound(offsets + 1, row_count, i + 1);
    ((T*)dense)[row * row_stride + columns[i] * column_stride] = ((const T*)values)[i];
  }
}
