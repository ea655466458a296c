// Solvers for matrices of up to 32 rows, which they keep in shared memory. The program defines `T`.
using Real = Traits<T>::Real;
using Report = unsigned long long;

extern __shared__ T shared[];

// A report starts as 0, and keeps the failure that comes first: input that is not finite before
// any other, and then the earliest matrix. src/solvers/small.ts reads it.
__device__ void fail(Report* report, bool is_not_finite, unsigned matrix, int info) {
  atomicMax(report, (Report)is_not_finite << 63 | (Report)(0x7fffffff - matrix) << 32 | info);
}

// Gaussian elimination with partial pivoting. A part is one system with up to 32 of its columns of
// `b`, or of the identity if there is no `b`. Each has 2^lane_bits lanes, one for each row, and a
// block is one warp.
extern "C" __global__ void small_solve(const void* a, Index a_step, Index a_down, Index a_across,
                                       const void* b, Index b_step, Index b_down, Index b_across,
                                       int order, int columns, int lane_bits, unsigned parts,
                                       bool is_one_a, void* x, Report* report) {
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1),
            group = threadIdx.x >> lane_bits;
  const unsigned part = blockIdx.x * (32 >> lane_bits) + group, in_system = (columns - 1) / 32 + 1;
  const Index system = part / in_system, first = part % in_system * 32;
  const int width = part < parts ? order + min(32LL, columns - first) : 0;
  T* const own = shared + group * order * (order + min(32, columns));
  const auto at = [&](int row, int column) -> T& { return own[column * order + row]; };
  const auto first_lane = [&](bool is_meant) {
    return __ffs(__ballot_sync(~0u, is_meant) >> group * lanes) - 1;
  };

  const bool has_row = part < parts && lane < order;
  bool is_bad = false;
#pragma unroll 8
  for (int j = 0; j < (has_row ? order : 0); j++) {
    const T element = ((const T*)a)[system * a_step + lane * a_down + j * a_across];
    is_bad |= !is_finite(element);
    at(lane, j) = element;
  }
  for (int j = order; has_row && j < width; j++) {
    const Index column = first + j - order;
    at(lane, j) = b ? ((const T*)b)[system * b_step + lane * b_down + column * b_across]
                    : T(column == lane ? 1 : 0);
  }

  // Rows are not swapped. Each notes the column in which it became the pivot.
  int place = order, info = 0;
  for (int k = 0; k < order; k++) {
    __syncwarp();
    const bool is_left = has_row && place == order;
    const Real infinity = __int_as_float(0x7f800000);
    const Real size = !is_left ? -1 : is_finite(at(lane, k)) ? larger_part(at(lane, k)) : infinity;
    Real most = size;
    for (int apart = lanes / 2; apart > 0; apart /= 2)
      most = fmax(most, __shfl_xor_sync(~0u, most, apart));
    const int pivot = first_lane(size == most);
    if (!has_row) continue;
    if (info == 0 && !is_usable_pivot(at(pivot, k))) info = k + 1;
    if (lane == pivot) {
      place = k;
    } else if (is_left) {
      const T factor = at(lane, k) / at(pivot, k);
      for (int j = k + 1; j < width; j++) at(lane, j) = at(lane, j) - factor * at(pivot, j);
    }
  }
  if (is_bad || (info > 0 && lane == 0)) fail(report, is_bad, is_one_a ? 0 : system, info);

  for (int k = order - 1; k >= 0; k--) {
    const int pivot = first_lane(place == k);
    __syncwarp();
    for (int j = order + lane; j < width; j += lanes) {
      at(pivot, j) = at(pivot, j) / at(pivot, k);
      ((T*)x)[(system * order + k) * columns + first + j - order] = at(pivot, j);
    }
    __syncwarp();
    for (int j = order; place < k && j < width; j++)
      at(lane, j) = at(lane, j) - at(lane, k) * at(pivot, j);
  }
}

// In the plane of the axes p and q. It keeps 1 - cosine, because a cosine near 1 would be rounded
// to 1, and each rotation would then lengthen the vectors.
struct Rotation {
  T sine;
  Real one_less_cosine;
  short p, q;
};

__device__ void rotate(T& x, T& y, T sine, Real one_less_cosine) {
  const T old = x;
  x = x - (T(one_less_cosine) * x + conjugate(sine) * y);
  y = y + (sine * old - T(one_less_cosine) * y);
}

// Jacobi's method for Hermitian matrices, of which it reads one triangle. Each round of a sweep
// rotates pairs of axes that have none in common, and so all at once.
extern "C" __global__ void small_eigh(const void* a, Index step, Index down, Index across,
                                      bool is_lower, int order, void* values, void* vectors,
                                      Report* report) {
  constexpr int most_sweeps = 100;
  constexpr Real epsilon = sizeof(Real) == 4 ? 0x1p-24 : 0x1p-53;
  constexpr Real negligible = sizeof(Real) == 4 ? 0x1p-60 : 0x1p-500;
  __shared__ Rotation rotations[16];
  __shared__ Real diagonal[32];
  __shared__ int exponent, ranks[32];
  // An odd order gets an axis of zeros, which is never rotated.
  const int pairs = (order + 1) / 2, n = 2 * pairs;
  const auto off = [&](int row, int column) -> T& { return shared[column * (n + 1) + row]; };
  const auto vector = [&](int row, int column) -> T& { return off(row, n + column); };
  const Index matrix = blockIdx.x;

  constexpr int of_zeros = -2000;
  if (threadIdx.x == 0) exponent = of_zeros;
  __syncthreads();
  bool is_bad = false;
  int highest = of_zeros;
  for (int i = threadIdx.x; i < n * n; i += blockDim.x) {
    const int row = i / n, column = i % n;
    vector(row, column) = T(row == column ? 1 : 0);
    if (row != column && (row > column) != is_lower) continue;
    T element(0);
    if (max(row, column) < order)
      element = ((const T*)a)[matrix * step + row * down + column * across];
    if (row == column) element = T(real_part(element));
    is_bad |= !is_finite(element);
    if (larger_part(element) > 0) highest = max(highest, ilogb(larger_part(element)));
    off(column, row) = conjugate(element);
    off(row, column) = element;
  }
  atomicMax(&exponent, highest);
  if (__syncthreads_or(is_bad)) {
    if (threadIdx.x == 0) fail(report, true, matrix, 1);
    return;
  }
  // With the largest element scaled to near 1, no square overflows, and none that matters
  // underflows.
  for (int i = threadIdx.x; i < n * n; i += blockDim.x) {
    const int row = i / n, column = i % n;
    off(row, column) = shifted(off(row, column), -exponent);
    if (row == column) diagonal[row] = real_part(off(row, row));
  }
  __syncthreads();

  // The pairs are padded to a power of two, so that a thread finds its two without dividing.
  const int bits = 32 - __clz(pairs - 1), mask = (1 << bits) - 1;
  for (int sweep = 0, calm_rounds = 0; calm_rounds < n - 1; sweep++) {
    if (sweep == most_sweeps) {
      if (threadIdx.x == 0) fail(report, false, matrix, 1);
      return;
    }
    for (int round = 0; round < n - 1 && calm_rounds < n - 1; round++) {
      bool is_rotating = false;
      for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
        // As in a tournament: the last axis stays, and the others go round.
        const int p = round + i < n - 1 ? round + i : round + i - (n - 1);
        const int q = i == 0 ? n - 1 : round >= i ? round - i : round - i + n - 1;
        const T element = off(p, q);
        const Real size = sqrt(real_part(element * conjugate(element)));
        Rotation rotation{T(0), 0, (short)p, (short)q};
        if (size > fmax(negligible, epsilon * sqrt(fabs(diagonal[p] * diagonal[q])))) {
          const Real ratio = (diagonal[q] - diagonal[p]) / (2 * size);
          const Real tangent = 1 / (ratio + copysign(sqrt(ratio * ratio + 1), ratio));
          const Real secant = sqrt(tangent * tangent + 1), sine = tangent / secant;
          rotation.sine = T(sine) * (element / size);
          rotation.one_less_cosine = sine * tangent / (secant + 1);
          diagonal[p] -= tangent * size;
          diagonal[q] += tangent * size;
          off(p, q) = off(q, p) = T(0);
          is_rotating = true;
        }
        rotations[i] = rotation;
      }
      calm_rounds = __syncthreads_or(is_rotating) ? 0 : calm_rounds + 1;
      if (calm_rounds > 0) continue;

      for (int i = threadIdx.x; i < pairs << bits; i += blockDim.x) {
        if ((i & mask) >= pairs) continue;
        const Rotation down = rotations[i & mask], across = rotations[i >> bits];
        for (int row = i & mask; row < n; row += pairs)
          rotate(vector(row, across.p), vector(row, across.q), across.sine, across.one_less_cosine);
        if ((i & mask) <= i >> bits) continue;
        T pp = off(down.p, across.p), pq = off(down.p, across.q);
        T qp = off(down.q, across.p), qq = off(down.q, across.q);
        rotate(pp, pq, across.sine, across.one_less_cosine);
        rotate(qp, qq, across.sine, across.one_less_cosine);
        rotate(pp, qp, conjugate(down.sine), down.one_less_cosine);
        rotate(pq, qq, conjugate(down.sine), down.one_less_cosine);
        off(across.p, down.p) = conjugate(off(down.p, across.p) = pp);
        off(across.q, down.p) = conjugate(off(down.p, across.q) = pq);
        off(across.p, down.q) = conjugate(off(down.q, across.p) = qp);
        off(across.q, down.q) = conjugate(off(down.q, across.q) = qq);
      }
      __syncthreads();
    }
  }

  for (int i = threadIdx.x; i < order; i += blockDim.x) {
    int rank = 0;
    for (int j = 0; j < order; j++)
      rank += diagonal[j] < diagonal[i] || (diagonal[j] == diagonal[i] && j < i);
    ranks[i] = rank;
    ((Real*)values)[matrix * order + rank] = shifted(diagonal[i], exponent);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < order * order; i += blockDim.x)
    ((T*)vectors)[(matrix * order + i / order) * order + ranks[i % order]] =
        vector(i / order, i % order);
}
