// The operators from which the package builds some of its own functions.
#pragma once

// Integers wrap, so that the steps may add up to more than 2^63.
template <class T>
INLINE T integer_at(Index position, long long start, long long step) {
  return (T)((uint64)start + (uint64)position * step);
}

// Not fused, so that it rounds as NumPy and JavaScript do.
template <class T>
INLINE T float_at(Index position, double start, double step) {
  return convert<T>(__dadd_rn(start, __dmul_rn(position, step)));
}

template <class T>
INLINE T float_until(Index position, double start, double step, Index last, double stop) {
  return position == last ? convert<T>(stop) : float_at<T>(position, start, step);
}

template <class T>
INLINE double exactly_double(T key) {
  static_assert(sizeof key < 8 || is_same<T, double>,
                "A key from C++ must fit a double. For 64-bit integers, use sortByKey");
  return widen(key);
}

template <class T>
INLINE bool differ(T a, T b) {
  return !same_value(a, b);
}

template <class T>
struct Candidate {
  T value;
  bool is_kept;
};

template <class T, class Flag>
INLINE Candidate<T> candidate(T value, Flag flag) {
  return {value, truthy(flag)};
}

// The first index below `length` for which `is_before` is false, or else `length`.
template <class IsBefore>
INLINE Index bisect(Index length, IsBefore is_before) {
  Index low = 0;
  while (length > 0) {
    const Index half = length / 2;
    if (is_before(low + half))
      low += half + 1, length -= half + 1;
    else
      length = half;
  }
  return low;
}

template <class Result, class T>
INLINE Result insertion_point(T value, const void* sorted, Index length, bool is_right) {
  const auto key = Order<T>::ignoring_zero_sign(value);
  return bisect(length, [&](Index i) {
    const auto other = Order<T>::ignoring_zero_sign(((const T*)sorted)[i]);
    return other < key || (is_right && other == key);
  });
}

// How many of the offsets are at or before a position.
template <class Result, class Offset>
INLINE Result segment_at(Index position, const void* offsets, Index length) {
  return bisect(length, [&](Index i) { return (Index)((const Offset*)offsets)[i] <= position; });
}

// Each of the next three gives a bin, or -1 for a value that is not counted.
template <class T>
INLINE Index own_bin(T value, Index bins, checks& checks) {
  if ((uint64)value < (uint64)bins) return value;
  checks.fail("ERR_OUT_OF_BOUNDS bincount got the value {}, but has {} bins", value, bins);
  return -1;
}

template <class T>
INLINE Index even_bin(T element, Index bins, double low, double high, double width, double scale,
                      double margin) {
  const double value = widen(element);
  if (!(value >= low && value <= high)) return -1;
  // The sum's low bits are the nearest edge. Conversions would take longer than all the rest.
  const double place = (value - low) * scale, sum = place + 0x1p52,
               past_edge = place - (sum - 0x1p52);
  int bin = __double2loint(sum) - (past_edge < 0);
  if (fabs(past_edge) > margin) return bin;
  // So near an edge, rounding can have put the value on its wrong side.
  bin = min(max(bin, 0), (int)bins - 1);
  while (bin > 0 && value < float_at<double>(bin, low, width)) bin--;
  while (bin < bins - 1 && value >= float_at<double>(bin + 1, low, width)) bin++;
  return bin;
}

template <class T>
INLINE Index bin_between(T element, Index bins, const void* table) {
  const double value = widen(element);
  const double* edges = (const double*)table;
  if (!(value >= edges[0] && value <= edges[bins])) return -1;
  return bisect(bins - 1, [&](Index i) { return edges[i + 1] <= value; });
}
