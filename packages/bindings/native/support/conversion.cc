#include "support/conversion.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace cudats {
namespace {

struct Bool {
  uint8_t bits;
};

template <int kFraction>
struct Half {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr uint16_t kInfinity = 0x8000 - (1 << kFraction);
  uint16_t bits;
};

constexpr double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

// Every value is exact in one of three wide types.
auto Widen(std::signed_integral auto value) { return int64_t{value}; }
auto Widen(std::unsigned_integral auto value) { return uint64_t{value}; }
auto Widen(std::floating_point auto value) { return double{value}; }
uint64_t Widen(Bool value) { return value.bits != 0; }

template <int kFraction>
double Widen(Half<kFraction> value) {
  using Format = Half<kFraction>;
  const int bits = value.bits & 0x7fff;
  const double sign = value.bits & 0x8000 ? -1 : 1;
  if (bits >= Format::kInfinity) return bits == Format::kInfinity ? sign * HUGE_VAL : NAN;
  const int steps = std::max((bits >> kFraction) - 1, 0);
  return sign * (bits - (steps << kFraction)) * PowerOfTwo(steps + 1 - Format::kBias - kFraction);
}

template <std::integral To>
bool Narrow(std::integral auto value, To& out) {
  out = static_cast<To>(value);
  return std::in_range<To>(value);
}

template <std::integral To>
bool Narrow(double value, To& out) {
  using Limits = std::numeric_limits<To>;
  if (!(value >= static_cast<double>(Limits::min()) && value < PowerOfTwo(Limits::digits))) {
    return false;
  }
  out = static_cast<To>(value);
  return static_cast<double>(out) == value;
}

template <std::floating_point To>
bool Narrow(auto value, To& out) {
  out = static_cast<To>(value);
  return !std::isinf(out) || std::isinf(value);
}

bool Narrow(auto value, Bool& out) {
  out.bits = value != 0;
  return value == 0 || value == 1;
}

template <int kFraction>
bool Narrow(double value, Half<kFraction>& out) {
  using Format = Half<kFraction>;
  constexpr int kDropped = 52 - kFraction;
  const uint16_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (!std::isfinite(value)) {
    out.bits = std::isnan(value) ? 0x7fff : sign | Format::kInfinity;
    return true;
  }
  uint64_t bits;
  if (magnitude < PowerOfTwo(1 - Format::kBias)) {
    // Adding this number moves a double's last bit to that of a subnormal, so the addition does the
    // rounding.
    constexpr double kAnchor = PowerOfTwo(1 - Format::kBias + kDropped);
    bits = std::bit_cast<uint64_t>(magnitude + kAnchor) - std::bit_cast<uint64_t>(kAnchor);
  } else {
    bits = std::bit_cast<uint64_t>(magnitude) - (uint64_t{1023 - Format::kBias} << 52);
    bits = (bits + (uint64_t{1} << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
  }
  out.bits = static_cast<uint16_t>(sign | bits);
  return bits < Format::kInfinity;
}

template <int kFraction>
bool Narrow(std::integral auto value, Half<kFraction>& out) {
  // Low bits that a double would round away are folded into one, which still breaks a tie.
  if (std::fabs(static_cast<double>(value)) >= PowerOfTwo(53) && (value & 0xfff)) {
    value = (value >> 12 << 12) | 0x800;
  }
  return Narrow(static_cast<double>(value), out);
}

template <typename From, typename To>
size_t Convert(char* to, const char* from, ptrdiff_t fromStride, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    From value;
    To result;
    std::memcpy(&value, from + static_cast<ptrdiff_t>(i) * fromStride, sizeof value);
    if (!Narrow(Widen(value), result)) return i;
    std::memcpy(to + i * sizeof result, &result, sizeof result);
  }
  return count;
}

void WithType(std::string_view name, auto use) {
  if (name == "bool") return use(Bool{});
  if (name == "int8") return use(int8_t{});
  if (name == "uint8") return use(uint8_t{});
  if (name == "int16") return use(int16_t{});
  if (name == "uint16") return use(uint16_t{});
  if (name == "int32") return use(int32_t{});
  if (name == "uint32") return use(uint32_t{});
  if (name == "int64") return use(int64_t{});
  if (name == "uint64") return use(uint64_t{});
  if (name == "float16") return use(Half<10>{});
  if (name == "bfloat16") return use(Half<7>{});
  if (name == "float32") return use(float{});
  if (name == "float64") return use(double{});
  throw std::invalid_argument("Only scalar dtypes convert");
}

}  // namespace

Conversion::Conversion(std::string_view from, std::string_view to) {
  WithType(from, [&]<typename From>(From) {
    WithType(to, [&]<typename To>(To) {
      fromSize_ = sizeof(From);
      toSize_ = sizeof(To);
      run_ = Convert<From, To>;
    });
  });
}

}  // namespace cudats
