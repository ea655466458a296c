// The reductions. Each has a State, which sums up a run of elements, and these functions:
//   identity()                   the state of no elements
//   append(state, value, index)  with one more element at the end
//   combine(a, b)                with b's elements after a's
//   finish(state, first, count)  the Result, for `count` elements from the index `first` on
//   resume(result)               a state that finishes as `result`, if it takes an `initial`
#pragma once

struct Reduction {
  cuda_ts::checks& checks;
  // What variance takes from the count.
  double correction;
  static constexpr bool is_commutative = true, can_resume = false;
  // For a state whose elements were appended with indices from 0, but begin at `first`.
  template <class State>
  INLINE State counted_from(State a, Index first) const {
    return a;
  }
};

// Integers are added and multiplied as uint64, which wraps.
template <class Accumulator, class Out>
struct Sum : Reduction {
  using State = Accumulator;
  using Result = Out;
  static constexpr bool can_resume = true;
  INLINE State identity() const { return {}; }
  template <class T>
  INLINE State append(State a, T value, Index) const {
    return add(a, convert<State>(value));
  }
  INLINE State combine(State a, State b) const { return add(a, b); }
  INLINE Result finish(State a, Index, Index) const { return convert<Result>(a); }
  INLINE State resume(Result result) const { return convert<State>(result); }
};

template <class Accumulator, class Out>
struct Product : Sum<Accumulator, Out> {
  using State = Accumulator;
  INLINE State identity() const { return {1}; }
  template <class T>
  INLINE State append(State a, T value, Index) const {
    return combine(a, convert<State>(value));
  }
  INLINE State combine(State a, State b) const {
    // Multiplying by 1 + 0i would turn an infinite part into NaN.
    if constexpr (is_complex<State>) {
      if (a.x == 1 && a.y == 0) return b;
      if (b.x == 1 && b.y == 0) return a;
    }
    return multiply(a, b);
  }
};

template <class Accumulator, class Out>
struct Mean : Sum<Accumulator, Out> {
  INLINE Out finish(Accumulator a, Index, Index count) const {
    const double n = count;
    if constexpr (is_complex<Accumulator>)
      return convert<Out>(double2{a.x / n, a.y / n});
    else
      return convert<Out>(a / n);
  }
};

// Sums of the distances from an origin near the mean, which do not cancel as plain squares would.
// `Point` is double, or double2 for complex numbers.
template <class Point, class Out>
struct Variance : Reduction {
  struct State {
    Point origin, sum;
    double squares, count;
  };
  using Result = Out;

  static INLINE Point scaled(Point a, double factor) {
    if constexpr (is_complex<Point>)
      return {a.x * factor, a.y * factor};
    else
      return a * factor;
  }
  static INLINE Point minus(Point a, Point b) { return add(a, scaled(b, -1)); }
  static INLINE double dot(Point a, Point b) {
    if constexpr (is_complex<Point>)
      return a.x * b.x + a.y * b.y;
    else
      return a * b;
  }
  static INLINE State moved(State a, Point origin) {
    const Point shift = minus(a.origin, origin);
    const Point sum = add(a.sum, scaled(shift, a.count));
    return {origin, sum, a.squares + dot(shift, add(a.sum, sum)), a.count};
  }

  INLINE State identity() const { return {}; }
  template <class T>
  INLINE State append(State a, T value, Index) const {
    const Point point = convert<Point>(value);
    if (a.count == 0) a.origin = point;
    const Point distance = minus(point, a.origin);
    return {a.origin, add(a.sum, distance), a.squares + dot(distance, distance), a.count + 1};
  }
  INLINE State combine(State a, State b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double count = a.count + b.count;
    const Point sum = add(add(a.sum, b.sum), scaled(minus(b.origin, a.origin), b.count));
    // Any origin near the mean serves, so a quick division will do.
    const Point origin = add(a.origin, scaled(sum, __frcp_rn(count)));
    a = moved(a, origin), b = moved(b, origin);
    return {origin, add(a.sum, b.sum), a.squares + b.squares, count};
  }
  INLINE Result finish(State a, Index, Index) const {
    const double squares = a.squares - dot(a.sum, scaled(a.sum, 1 / a.count));
    return convert<Result>((squares < 0 ? 0 : squares) / fmax(a.count - correction, 0.0));
  }
};

// The greatest key wins, and NaN has the greatest in both directions.
template <class T, bool IsMax>
struct Extreme : Reduction {
  using State = typename Order<T>::Key;
  using Result = T;
  static constexpr bool can_resume = true;
  INLINE State identity() const { return Order<T>::least; }
  INLINE State append(State a, T value, Index) const { return combine(a, resume(value)); }
  INLINE State combine(State a, State b) const { return a > b ? a : b; }
  INLINE T finish(State a, Index, Index) const {
    return bit_cast<T>(Order<T>::decode(IsMax ? a : State(~a)));
  }
  INLINE State resume(T value) const {
    const State key = Order<T>::of(value);
    return IsMax || is_nan(value) ? key : ~key;
  }
};

template <class T, bool IsMax, class Out>
struct IndexOfExtreme : Reduction {
  using Number = decltype(widen(T{}));
  struct State {
    Number value;
    Index index;
  };
  using Result = Out;

  // NaN beats everything but NaN.
  static INLINE bool beats(Number a, Number b) { return !(IsMax ? a <= b : a >= b) && b == b; }

  // Where no element beats it, all are equal and the first is the answer.
  INLINE State identity() const {
    const Extreme<T, IsMax> extreme{*this};
    return {widen(extreme.finish(extreme.identity(), 0, 0)), 0};
  }
  INLINE State append(State a, T value, Index index) const {
    return beats(widen(value), a.value) ? State{widen(value), index} : a;
  }
  INLINE State combine(State a, State b) const {
    return beats(b.value, a.value) || (b.index < a.index && !beats(a.value, b.value)) ? b : a;
  }
  INLINE State counted_from(State a, Index first) const { return {a.value, a.index + first}; }
  INLINE Result finish(State a, Index first, Index) const { return max(a.index, first); }
};

template <bool IsAll>
struct Truth : Reduction {
  using State = int;
  using Result = bool;
  INLINE State identity() const { return IsAll; }
  template <class T>
  INLINE State append(State a, T value, Index) const {
    return combine(a, truthy(value));
  }
  INLINE State combine(State a, State b) const { return IsAll ? a & b : a | b; }
  INLINE bool finish(State a, Index, Index) const { return a; }
};

// A user's operator, which has no known identity and need not commute.
template <class T, T (&Operator)(T, T, checks&)>
struct Custom : Reduction {
  struct State {
    T value;
    int has_value;
  };
  using Result = T;
  static constexpr bool is_commutative = false, can_resume = true;
  INLINE State identity() const { return {}; }
  INLINE State append(State a, T value, Index) const { return combine(a, resume(value)); }
  INLINE State combine(State a, State b) const {
    if (!a.has_value || !b.has_value) return a.has_value ? a : b;
    return resume(Operator(a.value, b.value, checks));
  }
  INLINE T finish(State a, Index, Index) const { return a.value; }
  INLINE State resume(T value) const { return {value, 1}; }
};

// The state before the first element. `initial` is null, or points to a Result.
template <class Reducer>
INLINE typename Reducer::State start_of(const Reducer& reducer, const void* initial) {
  if constexpr (Reducer::can_resume) {
    if (initial) return reducer.resume(*(const typename Reducer::Result*)initial);
  }
  return reducer.identity();
}
