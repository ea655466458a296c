// What all the kernels use. A program is this header, then the types, constants and operators of
// one call, which src/engine/module.ts writes, and then one of the .cu files.
#pragma once

#include <cuda_ts/checks.h>

// Their headers are slow to parse, so a program includes them only if it has halves.
struct __half;
struct __nv_bfloat16;

#define INLINE __device__ __forceinline__

using Index = long long;
using uint64 = unsigned long long;
using cuda_ts::checks;

constexpr unsigned all_lanes = ~0u;

template <int Size>
struct WordOf;
template <>
struct WordOf<1> {
  using type = unsigned char;
};
template <>
struct WordOf<2> {
  using type = unsigned short;
};
template <>
struct WordOf<4> {
  using type = unsigned;
};
template <>
struct WordOf<8> {
  using type = uint64;
};
template <>
struct WordOf<16> {
  using type = uint4;
};
template <int Size>
using Word = typename WordOf<Size>::type;

// An element whose members only an operator knows.
template <int Size, int Alignment>
struct Bytes {
  Word<Alignment> words[Size / Alignment];
};

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

template <class To, class From>
INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  if constexpr (is_same<To, From>) {
    return from;
  } else {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
  }
}

// Neighbouring elements, which one instruction can load or store.
template <class T, int N>
struct Pack {
  T items[N];

  static INLINE bool fits(const T* at) { return N == 1 || (uint64)at % sizeof(Pack) == 0; }

  INLINE void load(const T* from) {
    if constexpr (N == 1)
      items[0] = *from;
    else
      *this = bit_cast<Pack>(Word<sizeof(Pack)>(*(const Word<sizeof(Pack)>*)from));
  }

  INLINE void store(T* to) const {
    if constexpr (N == 1)
      *to = items[0];
    else
      *(Word<sizeof(Pack)>*)to = bit_cast<Word<sizeof(Pack)>>(*this);
  }
};

INLINE int lane_id() { return threadIdx.x % 32; }
INLINE int warp_id() { return threadIdx.x / 32; }
INLINE Index thread_index() { return (Index)blockIdx.x * blockDim.x + threadIdx.x; }

// How many of `left` elements go into a place for `most`.
INLINE int at_most(Index left, int most) { return left < most ? (int)max(left, 0ll) : most; }

// `reciprocal` is (2^64 - 1) / divisor, from the host. A real division takes ten times as long.
INLINE Index divide(Index value, Index divisor, uint64 reciprocal, Index& remainder) {
  Index quotient = __umul64hi(value, reciprocal);
  remainder = value - quotient * divisor;
  if (remainder >= divisor) quotient++, remainder -= divisor;
  return quotient;
}

// Applies a shuffle of 32-bit words to a value of any type.
template <class T, class Shuffle>
INLINE T shuffle_words(T value, Shuffle shuffle) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = shuffle(word);
  memcpy(&value, words, sizeof value);
  return value;
}

#include "numbers.cuh"
// It needs the numbers.
#include "functions.cuh"
