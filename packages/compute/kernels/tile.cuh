// Reads an input and writes an output by position, whatever their strides.
// The program defines `Input`, which gives a `Value` from the elements of its arrays
// (src/input-source.ts), and `pack`, the number of neighbours that a thread takes at once.
#pragma once

#include "layout.cuh"

#define LAYOUT_PARAMETER const __grid_constant__ Layout layout

// Stands for a layout in a kernel that is launched only for contiguous arrays.
struct Contiguous {
  static constexpr Index rank = 0;
};

// This and store_strided are not inlined, which halves the time that a compile takes.
__device__ __noinline__ Input::Loaded load_strided(Input input, const Layout& layout, Index first,
                                                   int count) {
  Input::Loaded loaded{};
  Place place(layout, first);
  if (count == pack && place.run >= pack) {
    input.for_each_array(loaded, [&](auto* array, auto& into, int slot) {
      const auto* from = place.in(array, slot);
      const Index stride = layout.axes[0].byte_strides[slot];
      if (stride == sizeof *from && into.fits(from)) return into.load(from);
#pragma unroll
      for (int i = 0; i < pack; i++) into.items[i] = *(decltype(from))((char*)from + i * stride);
    });
    return loaded;
  }
#pragma unroll
  for (int i = 0; i < pack; i++) {
    if (i >= count) break;
    if (i > 0) place.advance(layout, first + i);
    input.for_each_array(
        loaded, [&](auto* array, auto& into, int slot) { into.items[i] = *place.in(array, slot); });
  }
  return loaded;
}

// A thread's packs, which are `step` positions apart. All are requested before any is used.
template <int Packs>
struct Tile {
  Input::Loaded packs[Packs];

  // `count(u)` is the number of elements that pack `u` has. It must not grow with `u`.
  template <class AnyLayout, class Count>
  INLINE Tile(const Input& input, const AnyLayout& layout, Index first, Index step, Count count) {
    if constexpr (is_same<AnyLayout, Layout>) {
      if (layout.rank > 0) {
#pragma unroll
        for (int u = 0; u < Packs; u++) {
          if (count(u) > 0) packs[u] = load_strided(input, layout, first + u * step, count(u));
        }
        return;
      }
    }
    bool is_whole = count(Packs - 1) == pack && step % pack == 0;
    input.for_each_array(
        packs[0], [&](auto* array, auto& into, int) { is_whole &= into.fits(array + first); });
    if (is_whole) {
#pragma unroll
      for (int u = 0; u < Packs; u++) {
        input.for_each_array(
            packs[u], [&](auto* array, auto& into, int) { into.load(array + first + u * step); });
      }
      return;
    }
#pragma unroll
    for (int u = 0; u < Packs; u++) {
      input.for_each_array(packs[u], [&](auto* array, auto& into, int) {
#pragma unroll
        for (int i = 0; i < pack; i++) {
          if (i < count(u)) into.items[i] = array[first + u * step + i];
        }
      });
    }
  }
};

// The output has the layout's last slot.
template <class T>
__device__ __noinline__ void store_strided(T* output, const Layout& layout, Index first, int count,
                                           Pack<T, pack> values) {
  Place place(layout, first);
  T* to = place.in(output, slots - 1);
  const bool is_run = place.run >= pack && layout.axes[0].byte_strides[slots - 1] == sizeof(T);
  if (count == pack && is_run && values.fits(to)) return values.store(to);
#pragma unroll
  for (int i = 0; i < pack; i++) {
    if (i >= count) break;
    if (i > 0) place.advance(layout, first + i);
    *place.in(output, slots - 1) = values.items[i];
  }
}

template <class T, class AnyLayout>
INLINE void store(T* output, const AnyLayout& layout, Index first, int count,
                  const Pack<T, pack>& values) {
  if constexpr (is_same<AnyLayout, Layout>) {
    if (layout.rank > 0) {
      if (count > 0) store_strided(output, layout, first, count, values);
      return;
    }
  }
  if (count == pack && values.fits(output + first)) return values.store(output + first);
#pragma unroll
  for (int i = 0; i < pack; i++) {
    if (i < count) output[first + i] = values.items[i];
  }
}
