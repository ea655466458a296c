// What the solvers do around the libraries' calls, on contiguous batches of column-major matrices.
// The program defines `T`.
using Real = Traits<T>::Real;

// In the order of `diagonals` in src/solvers/matrices.ts.
enum Diagonal { as_it_is, real, ones };

extern "C" __global__ void keep_triangle(void* matrices, Index size, Index rows, Index columns,
                                         bool is_lower, int diagonal) {
  FOR_EACH(i, size) {
    const Index row = i % rows, column = i / rows % columns;
    T& element = ((T*)matrices)[i];
    if (row != column && (row > column) != is_lower) element = T(0);
    if (row == column && diagonal != as_it_is)
      element = T(diagonal == ones ? 1 : real_part(element));
  }
}

extern "C" __global__ void find_not_finite(const void* matrices, Index size, Index size_of_each,
                                           int* info) {
  FOR_EACH(i, size) {
    if (!is_finite(((const T*)matrices)[i])) info[i / size_of_each] = 1;
  }
}

// The first on the diagonal that is zero, subnormal or not finite, counted from 1 as LAPACK does.
extern "C" __global__ void find_bad_pivot(const void* matrices, Index count, Index order,
                                          int* info) {
  constexpr double least = sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022;
  FOR_EACH(i, count) {
    const Index matrix = i / order, place = i % order;
    const T pivot = ((const T*)matrices)[i * order + place];
    if (is_finite(pivot) && larger_part(pivot) >= least) continue;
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

// Carries out LAPACK's swaps of rows, which count from 1. cuSOLVER's have 64 bits and cuBLAS's 32.
extern "C" __global__ void permutation_of(const void* pivots, Index count, bool is_wide,
                                          Index swaps, Index rows, int* permutations) {
  FOR_EACH(matrix, count) {
    int* order = permutations + matrix * rows;
    for (Index row = 0; row < rows; row++) order[row] = row;
    for (Index row = 0; row < swaps; row++) {
      const Index i = matrix * swaps + row;
      const Index other = (is_wide ? ((const Index*)pivots)[i] : ((const int*)pivots)[i]) - 1;
      const int moved = order[row];
      order[row] = order[other];
      order[other] = moved;
    }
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

extern "C" __global__ void find_exponents(const void* matrices, Index size, Index size_of_each,
                                          int* exponents) {
  FOR_EACH(i, size) {
    const Real part = larger_part(((const T*)matrices)[i]);
    const int exponent = part == 0 ? 0 : ilogb(part) + exponent_bias;
    // Most threads see that another has got further, and so need no atomic.
    if (exponent > __ldcg(&exponents[i / size_of_each]))
      atomicMax(&exponents[i / size_of_each], exponent);
  }
}

// Brings each matrix's largest element to between 1 and 2.
extern "C" __global__ void normalize(void* matrices, Index size, Index size_of_each,
                                     const int* exponents) {
  FOR_EACH(i, size) {
    T& element = ((T*)matrices)[i];
    element = shifted(element, exponent_bias - exponents[i / size_of_each]);
  }
}

extern "C" __global__ void restore_scale(void* values, Index size, Index size_of_each,
                                         const int* exponents) {
  FOR_EACH(i, size) {
    Real& value = ((Real*)values)[i];
    value = shifted(value, exponents[i / size_of_each] - exponent_bias);
  }
}

// Marks the square matrices that have a column whose length is not 1.
extern "C" __global__ void find_not_unit(const void* matrices, Index columns, Index order,
                                         int* info) {
  const double tolerance = (16 + 4 * sqrt((double)order)) * (sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52);
  FOR_EACH(column, columns) {
    double squares = 0;
    for (Index row = 0; row < order; row++) {
      const Traits<T>::Wide element(((const T*)matrices)[column * order + row]);
      squares += real_part(element * conjugate(element));
    }
    if (!(fabs(squares - 1) <= tolerance)) info[column / order] = 1;
  }
}
