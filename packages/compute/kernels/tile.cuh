// Reads an input and writes an output by position, whatever their strides.
// The program defines `Input`, which gives a `Value` from the elements of its arrays
// (src/engine/input-source.ts), and `pack`, the number of neighbours that a thread takes at once.
#pragma once

#include "layout.cuh"

#define LAYOUT_PARAMETER const __grid_constant__ Layout layout

// Stands for a layout in a kernel that is launched only for contiguous arrays.
struct Contiguous {
  static constexpr Index rank = 0;
};

// `place` is that of the position `first`.
INLINE Input::Loaded load_at(const Input& input, const Layout& layout, Place place, Index first,
                             int count) {
  Input::Loaded loaded{};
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

// A copy of this for each pack would double the time that a compile takes.
__device__ __noinline__ Input::Loaded load_strided(Input input, const Layout& layout, Index first,
                                                   int count) {
  return load_at(input, layout, Place(layout, first), first, count);
}

// A thread's packs, which are `step` positions apart. All are requested before any is used.
template <int Packs>
struct Tile {
  Input::Loaded packs[Packs];

  // Whether each pack can be loaded at once, if it has all its elements.
  template <class AnyLayout>
  static INLINE bool is_aligned(const Input& input, const AnyLayout& layout, Index first,
                                Index step) {
    bool fits = layout.rank == 0 && step % pack == 0;
    Input::Loaded unused;
    input.for_each_array(unused,
                         [&](auto* array, auto& into, int) { fits &= into.fits(array + first); });
    return fits;
  }

  // For aligned packs that have all their elements.
  INLINE Tile(const Input& input, Index first, Index step) {
#pragma unroll
    for (int u = 0; u < Packs; u++) {
      input.for_each_array(
          packs[u], [&](auto* array, auto& into, int) { into.load(array + first + u * step); });
    }
  }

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
    if (count(Packs - 1) == pack && is_aligned(input, layout, first, step)) {
      *this = Tile(input, first, step);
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

// Calls `body(count)`. Most tiles are whole, and get a copy of the body that tests no element.
template <int Packs, class Count, class Body>
INLINE void with_count(Count count, Body body) {
  if (count(Packs - 1) == pack)
    body([](int) { return pack; });
  else
    body(count);
}

// The output has the layout's last slot.
template <class T>
INLINE void store_at(T* output, const Layout& layout, Place place, Index first, int count,
                     const Pack<T, pack>& values) {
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

template <class T>
INLINE void store_contiguous(T* to, int count, const Pack<T, pack>& values) {
  if (count == pack && values.fits(to)) return values.store(to);
#pragma unroll
  for (int i = 0; i < pack; i++) {
    if (i < count) to[i] = values.items[i];
  }
}
