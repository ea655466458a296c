// What the solvers do around the libraries' calls, on contiguous batches of column-major matrices.
// The program defines `T`.
using Real = Traits<T>::Real;

// In the order of `triangles` and `diagonals` in src/solvers/matrices.ts.
enum Triangle { both, lower, upper };
enum Diagonal { as_it_is, real, ones };

// A thread copies this many neighbours of one row. So it uses all that it fetches from a row-major
// source, while a warp writes along a column.
constexpr int strip_length = 16;

// From any strides, or from zeros if `source` is null. `info`, if there is one, marks the matrices
// whose copies are not finite.
extern "C" __global__ void copy_matrices(void* matrices, Index strips, Index rows, Index columns,
                                         const void* source, Index step, Index down, Index across,
                                         int triangle, int diagonal, int* info) {
  const Index strips_in_row = (columns - 1) / strip_length + 1;
  FOR_EACH(i, strips) {
    const Index row = i % rows, matrix = i / rows / strips_in_row;
    const Index first = i / rows % strips_in_row * strip_length;
    const T* from = (const T*)source + matrix * step + row * down + first * across;
    T* to = (T*)matrices + (matrix * columns + first) * rows + row;
    const int length = min((Index)strip_length, columns - first), on_diagonal = row - first;
    T strip[strip_length];
#pragma unroll
    for (int j = 0; j < strip_length; j++) {
      const bool is_read = triangle != (j < on_diagonal ? upper : lower) || j == on_diagonal;
      strip[j] = source && j < length && is_read ? from[j * across] : T(0);
    }
    bool is_bad = false;
#pragma unroll
    for (int j = 0; j < strip_length; j++) {
      if (j == on_diagonal && diagonal != as_it_is)
        strip[j] = T(diagonal == ones ? 1 : real_part(strip[j]));
      is_bad |= !is_finite(strip[j]);
      if (j < length) to[j * rows] = strip[j];
    }
    if (info && is_bad) info[matrix] = 1;
  }
}

// The first on the diagonal that cannot be divided by, counted from 1 as LAPACK does.
extern "C" __global__ void find_bad_pivot(const void* matrices, Index count, Index order,
                                          int* info) {
  FOR_EACH(i, count) {
    const Index matrix = i / order, place = i % order;
    if (is_usable_pivot(((const T*)matrices)[i * order + place])) continue;
    if (atomicCAS(&info[matrix], 0, place + 1) != 0) atomicMin(&info[matrix], (int)place + 1);
  }
}

// Marks the square matrices whose diagonal has a number that cannot safely be squared.
extern "C" __global__ void find_extreme_pivot(const void* matrices, Index count, Index order,
                                              int* info) {
  constexpr double most = sizeof(Real) == 4 ? 0x1p60 : 0x1p500;
  FOR_EACH(i, count) {
    const Real part = larger_part(((const T*)matrices)[i * order + i % order]);
    if (!(part > 1 / most && part < most)) info[i / order] = 1;
  }
}

extern "C" __global__ void point_at_each(const void* matrices, Index count, Index size_of_each,
                                         unsigned long long* pointers) {
  FOR_EACH(i, count) pointers[i] = (unsigned long long)((const T*)matrices + i * size_of_each);
}

// The row that LAPACK's swaps bring to each place, found by undoing them. They count from 1, and
// cuSOLVER's have 64 bits and cuBLAS's 32. After a failure they may hold anything.
extern "C" __global__ void permutation_of(int* permutations, Index size, int rows,
                                          const void* pivots, int swaps, bool is_wide) {
  FOR_EACH(i, size) {
    const int width = is_wide ? 2 : 1;
    const int* own = (const int*)pivots + i / rows * swaps * width;
    unsigned row = i % rows;
#pragma unroll 16
    for (int k = min((int)row, swaps - 1); k >= 0; k--) {
      const unsigned other = own[(Index)k * width] - 1u;
      row = row == k ? other : row == other ? k : row;
    }
    permutations[i] = min(row, rows - 1u);
  }
}

extern "C" __global__ void permute_rows(void* matrices, Index size, Index rows, Index columns,
                                        const int* permutations, const void* source) {
  FOR_EACH(i, size) {
    const Index row = i % rows, matrix = i / rows / columns;
    ((T*)matrices)[i] = ((const T*)source)[i - row + permutations[matrix * rows + row]];
  }
}

extern "C" __global__ void conjugate_all(void* matrices, Index size) {
  FOR_EACH(i, size)((T*)matrices)[i] = conjugate(((T*)matrices)[i]);
}

// Divides each column by its singular value, or clears it if that is too small to count. `ranks`
// starts as 0.
extern "C" __global__ void divide_columns(void* matrices, Index size, Index rows, Index columns,
                                          const void* singular_values, double rcond, int* ranks) {
  FOR_EACH(i, size) {
    const Index column = i / rows, matrix = column / columns;
    const Real value = ((const Real*)singular_values)[column];
    const Real largest = ((const Real*)singular_values)[matrix * columns];
    const bool counts = value > rcond * largest;
    // If the largest has overflowed, this gives NaN rather than a solution of zeros.
    ((T*)matrices)[i] = counts ? ((T*)matrices)[i] / value : T(largest - largest);
    if (counts && i % rows == 0) atomicAdd(&ranks[matrix], 1);
  }
}

// Makes every exponent positive, which leaves 0 to stand for a matrix of zeros.
constexpr int exponent_bias = 2000;

// The biased exponent of each matrix's largest element. Each matrix has `threads` threads, and
// `count` is their total.
extern "C" __global__ void find_exponents(const void* matrices, Index count, Index threads,
                                          Index size_of_each, int* exponents) {
  FOR_EACH(i, count) {
    const Index matrix = i / threads;
    Real most = 0;
    for (Index j = i % threads; j < size_of_each; j += threads)
      most = fmax(most, larger_part(((const T*)matrices)[matrix * size_of_each + j]));
    const int exponent = most == 0 ? 0 : ilogb(most) + exponent_bias;
    // Most threads see that another has got further, and so need no atomic.
    if (exponent > __ldcg(&exponents[matrix])) atomicMax(&exponents[matrix], exponent);
  }
}

// Brings each matrix's largest element to between 1 and 2.
extern "C" __global__ void normalize(const void* matrices, Index size, Index size_of_each,
                                     const int* exponents, void* normalized) {
  FOR_EACH(i, size) {
    const int shift = exponent_bias - exponents[i / size_of_each];
    ((T*)normalized)[i] = shifted(((const T*)matrices)[i], shift);
  }
}

extern "C" __global__ void restore_scale(void* values, Index size, Index size_of_each,
                                         const int* exponents) {
  FOR_EACH(i, size) {
    Real& value = ((Real*)values)[i];
    value = shifted(value, exponents[i / size_of_each] - exponent_bias);
  }
}

// Marks the square matrices that have a column whose length is not 1. Each column takes a warp.
extern "C" __global__ void find_not_unit(const void* matrices, Index lanes, Index order,
                                         int* info) {
  const double tolerance = (16 + 4 * sqrt((double)order)) * (sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52);
  FOR_EACH(i, lanes) {
    const Index column = i / 32;
    double squares = 0;
    for (Index row = i % 32; row < order; row += 32) {
      const Traits<T>::Wide element(((const T*)matrices)[column * order + row]);
      squares += real_part(element * conjugate(element));
    }
    if (!(fabs(sum_of_lanes(squares, 32) - 1) <= tolerance)) info[column / order] = 1;
  }
}

// Marks the matrices whose singular values, which descend, span a greater ratio than `most`.
extern "C" __global__ void find_ill_conditioned(const void* values, Index count, Index length,
                                                double most, int* info) {
  FOR_EACH(i, count) {
    const Real* own = (const Real*)values + i * length;
    if (!(own[length - 1] * most >= own[0])) info[i] = 1;
  }
}
