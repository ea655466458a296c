// Random numbers from Philox4x32-10, by Salmon, Moraes, Dror and Shaw. It turns a counter into 128
// bits, so a value depends on its position and not on the thread that makes it.
// The program defines `Number`, `pack`, the values that one counter gives, and `threads`.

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
#pragma unroll
  for (int u = 0; u < packs; u++) {
    const Index own = (Index)blockIdx.x * (packs * threads) + u * threads + threadIdx.x;
    const uint64 counter = (uint64)position / pack + own;
    const Index first = own * pack - (uint64)position % pack;
    if (first >= size) return;
    const uint4 bits = philox(
        {unsigned(counter), unsigned(counter >> 32) | family, unsigned(run), unsigned(run >> 32)},
        seed);
    Pack<Number, pack> values;
    make(bits, values.items);
    if (first >= 0 && first + pack <= size && values.fits(output + first)) {
      values.store(output + first);
      continue;
    }
#pragma unroll
    for (int i = 0; i < pack; i++) {
      if (first + i >= 0 && first + i < size) output[first + i] = values.items[i];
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

// The same in (0, 1], and finer near 0, where the tails of the normal distribution come from.
INLINE Real positive_fraction(uint4 bits, int i) {
  const unsigned words[] = {bits.x, bits.y, bits.z, bits.w};
  if constexpr (pack == 4)
    return fmaf(words[i], 0x1p-32f, 0x1p-33f);
  else
    return fma((double)joined(words[2 * i], words[2 * i + 1]), 0x1p-64, 0x1p-65);
}

__global__ __launch_bounds__(threads) void uniform(DRAW_PARAMETERS, Real low, Real high) {
  draw(DRAW, uniform_floats, [&](uint4 bits, Number* values) {
#pragma unroll
    for (int i = 0; i < pack; i++) {
      // Halving keeps the widest range finite.
      const Real half = fraction(bits, i) * (high / 2 - low / 2);
      const Number value = convert<Number>(low + half + half);
      // Rounding can reach the end, which is left out.
      values[i] = widen(value) < high ? value : convert<Number>(low);
    }
  });
}

// Box and Muller's method. The hardware's quick logarithm and sine may differ between GPUs.
__global__ __launch_bounds__(threads) void normal(DRAW_PARAMETERS, Real mean, Real deviation) {
  draw(DRAW, normal_floats, [&](uint4 bits, Number* values) {
#pragma unroll
    for (int i = 0; i < pack; i += 2) {
      const Real radius = deviation * sqrt(-2 * log(positive_fraction(bits, i)));
      Real sine, cosine;
      sincospi(2 * fraction(bits, i + 1), &sine, &cosine);
      values[i] = convert<Number>(fma(radius, cosine, mean));
      values[i + 1] = convert<Number>(fma(radius, sine, mean));
    }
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
