// Random numbers from Philox4x32-10, by Salmon, Moraes, Dror and Shaw. It turns a counter into 128
// bits, so a value depends on its position and not on the thread that makes it.
// The program defines `Number`, `pack`, the values that one counter gives, and `threads`.

#include "normal.cuh"

INLINE uint4 philox(uint4 counter, uint64 seed) {
  unsigned low_key = seed, high_key = seed >> 32;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const uint64 a = (uint64)0xd2511f53 * counter.x, b = (uint64)0xcd9e8d57 * counter.z;
    counter = {unsigned(b >> 32) ^ counter.y ^ low_key, unsigned(b),
               unsigned(a >> 32) ^ counter.w ^ high_key, unsigned(a)};
    low_key += 0x9e3779b9, high_key += 0xbb67ae85;
  }
  return counter;
}

enum Distribution { uniform_floats, normal_floats, uniform_integers };

// The values from `position` on. In a graph, `runs` points to the number of its earlier runs.
#define DRAW_PARAMETERS void *output, Index size, uint64 seed, Index position, const void *runs
#define DRAW (Number*)output, size, seed, position, (const uint64*)runs

template <class Make>
INLINE void draw(Number* output, Index size, uint64 seed, Index position, const uint64* runs,
                 Distribution distribution, Make make) {
  const uint64 run = runs ? *runs : 0;
  // Draws that use the bits in different ways must not share them.
  const unsigned family = distribution << 28 | pack << 24;
  constexpr int step = threads * pack;
  const Index own = (Index)blockIdx.x * (packs * threads) + threadIdx.x;
  const Index first = own * pack - (uint64)position % pack;
  const auto values_of = [&](int u) {
    const uint64 counter = (uint64)position / pack + own + u * threads;
    const uint4 words{unsigned(counter), unsigned(counter >> 32) | family, unsigned(run),
                      unsigned(run >> 32)};
    Pack<Number, pack> values;
    make(philox(words, seed), values.items);
    return values;
  };
  if (first >= 0 && first + packs * step <= size && Pack<Number, pack>::fits(output + first)) {
#pragma unroll
    for (int u = 0; u < packs; u++) values_of(u).store(output + first + u * step);
    return;
  }
#pragma unroll 1
  for (int u = 0; u < packs && first + u * step < size; u++) {
    const Pack<Number, pack> values = values_of(u);
#pragma unroll
    for (int i = 0; i < pack; i++) {
      const Index index = first + u * step + i;
      if (index >= 0 && index < size) output[index] = values.items[i];
    }
  }
}

INLINE uint64 joined(unsigned high, unsigned low) { return (uint64)high << 32 | low; }

#if IS_FLOAT
using Real = decltype(widen(Number{}));

// Of the 128 bits, value i's share as a fraction in [0, 1).
INLINE Real fraction(uint4 bits, int i) {
  const unsigned words[] = {bits.x, bits.y, bits.z, bits.w};
  if constexpr (pack == 4)
    return (words[i] >> 8) * 0x1p-24f;
  else
    return (joined(words[2 * i], words[2 * i + 1]) >> 11) * 0x1p-53;
}

// `From` is Real. As a parameter, it keeps the halves' functions from being looked up for other
// types.
template <class T, class From>
INLINE T round_down(From value) {
  if constexpr (is_same<T, __half>)
    return __float2half_rd(value);
  else if constexpr (is_same<T, __nv_bfloat16>)
    return __float2bfloat16_rd(value);
  else
    return value;
}

// `low` and `high` are values of Number.
__global__ __launch_bounds__(threads) void uniform(DRAW_PARAMETERS, Real low, Real high) {
  draw(DRAW, uniform_floats, [&](uint4 bits, Number* values) {
#pragma unroll
    for (int i = 0; i < pack; i++) {
      // Halving keeps the widest range finite.
      const Real value = 2 * fma(fraction(bits, i), high / 2 - low / 2, low / 2);
      // Rounding can reach the end, which is left out.
      values[i] = round_down<Number>(value >= low && value < high ? value : low);
    }
  });
}

__global__ __launch_bounds__(threads) void normal(DRAW_PARAMETERS, Real mean, Real deviation) {
  draw(DRAW, normal_floats, [&](uint4 bits, Number* values) {
    const auto put = [&](int i, auto pair) {
      values[i] = convert<Number>(fma((Real)pair.x, deviation, mean));
      values[i + 1] = convert<Number>(fma((Real)pair.y, deviation, mean));
    };
    if constexpr (pack == 2)
      put(0, normal_pair(joined(bits.x, bits.y), joined(bits.z, bits.w)));
    else
      put(0, normal_pair(bits.x, bits.y)), put(pack - 2, normal_pair(bits.z, bits.w));
  });
}
#else
// From `low` to `low + width`, where a width of 0 stands for 2^64. A value has twice the bits that
// it needs, so the bias is below 2^-32.
__global__ __launch_bounds__(threads) void integers(DRAW_PARAMETERS, uint64 low, uint64 width) {
  draw(DRAW, uniform_integers, [&](uint4 bits, Number* values) {
    const uint64 a = joined(bits.x, bits.y), b = joined(bits.z, bits.w);
    if constexpr (pack == 2) {
      values[0] = low + __umul64hi(a, width), values[pack - 1] = low + __umul64hi(b, width);
    } else {
      const bool carries = a * width + __umul64hi(b, width) < a * width;
      values[0] = low + (width == 0 ? a : __umul64hi(a, width) + carries);
    }
  });
}
#endif

__global__ void count_run(void* runs) { ++*(uint64*)runs; }
