// Conversions, truth and order of the numeric dtypes, by JavaScript's rules.
#pragma once

template <class T>
constexpr bool is_half = is_same<T, __half> || is_same<T, __nv_bfloat16>;
template <class T>
constexpr bool is_float = is_half<T> || is_same<T, float> || is_same<T, double>;
template <class T>
constexpr bool is_complex = is_same<T, float2> || is_same<T, double2>;
template <class T>
constexpr bool is_signed =
    is_same<T, signed char> || is_same<T, short> || is_same<T, int> || is_same<T, long long>;

// A half as a float, and anything else as it is.
template <class T>
INLINE auto widen(T value) {
  if constexpr (is_half<T>)
    return (float)value;
  else
    return value;
}

template <class T>
INLINE bool is_nan(T value) {
  if constexpr (is_float<T>)
    return isnan(widen(value));
  else
    return false;
}

template <class T>
INLINE bool truthy(T value) {
  if constexpr (is_complex<T>)
    return truthy(value.x) || truthy(value.y);
  else if constexpr (is_float<T>)
    return widen(value) < 0 || widen(value) > 0;
  else
    return value != 0;
}

// The whole part modulo 2^64, where a cast would saturate. NaN and the infinities give 0.
template <class T>
INLINE uint64 wrap(T value) {
  if (fabs(value) < T(0x1p63)) return (long long)value;
  const long long bits = __double_as_longlong(value);
  const int shift = (bits >> 52 & 0x7ff) - 1075;
  const uint64 size = shift < 64 ? (uint64)(bits & (1ll << 52) - 1 | 1ll << 52) << shift : 0;
  return bits < 0 ? 0 - size : size;
}

// As a store in a typed array converts.
template <class To, class From>
INLINE To convert(From value) {
  if constexpr (is_same<To, From>) {
    return value;
  } else if constexpr (is_same<To, bool>) {
    return truthy(value);
  } else if constexpr (is_complex<To>) {
    using Part = decltype(To::x);
    if constexpr (is_complex<From>)
      return {(Part)value.x, (Part)value.y};
    else
      return {convert<Part>(value), 0};
  } else if constexpr (is_half<To>) {
    // Through a float, a wider value would be rounded twice.
    if constexpr (sizeof(From) <= 2)
      return To((float)value);
    else
      return To(value);
  } else if constexpr (is_float<From> && !is_float<To>) {
    return (To)wrap(widen(value));
  } else {
    return (To)widen(value);
  }
}

// NaN equals NaN, and -0 equals 0.
template <class T>
INLINE bool same_value(T a, T b) {
  if constexpr (is_complex<T>)
    return same_value(a.x, b.x) && same_value(a.y, b.y);
  else
    return widen(a) == widen(b) || (is_nan(a) && is_nan(b));
}

template <class T>
INLINE T add(T a, T b) {
  if constexpr (is_complex<T>)
    return {a.x + b.x, a.y + b.y};
  else
    return a + b;
}

template <class T>
INLINE T multiply(T a, T b) {
  if constexpr (is_complex<T>)
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
  else
    return a * b;
}

// Numbers as unsigned keys in the order of TypedArray.prototype.sort: -0 before 0, and NaN last.
template <class T>
struct Order {
  using Key = Word<sizeof(T)>;
  static constexpr Key last = ~Key(0);
  static constexpr Key sign = is_float<T> || is_signed<T> ? last / 2 + 1 : 0;
  static constexpr int fraction_bits = is_same<T, __half> ? 10
                                       : sizeof(T) == 2   ? 7
                                       : sizeof(T) == 4   ? 23
                                                          : 52;
  // That of -Infinity, or of the least integer.
  static constexpr Key least = is_float<T> ? Key((1ull << fraction_bits) - 1) : 0;

  // From the number's bits.
  static INLINE Key encode(Key bits) {
    if constexpr (!is_float<T>)
      return bits ^ sign;
    else
      return is_nan(bit_cast<T>(bits)) ? last : Key(bits ^ (bits & sign ? last : sign));
  }

  static INLINE Key decode(Key key) {
    if constexpr (is_same<T, bool>)
      return key & 1;
    else
      return key ^ (is_float<T> && !(key & sign) ? last : sign);
  }

  static INLINE Key of(T value) { return encode(bit_cast<Key>(value)); }

  // With -0 taken for 0, as NumPy compares.
  static INLINE Key ignoring_zero_sign(T value) {
    const Key key = of(value);
    return is_float<T> && key == Key(sign - 1) ? sign : key;
  }
};
