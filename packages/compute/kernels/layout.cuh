// Where the elements of several arrays of one shape lie. src/engine/layout.ts fills it in.
// The program defines `slots`, the number of arrays, and `most_axes`.
#pragma once

struct Layout {
  // It is 0 if all the arrays are contiguous.
  Index rank;
  // The one that varies fastest comes first.
  struct Axis {
    Index extent;
    uint64 reciprocal;
    Index byte_strides[slots];
  } axes[most_axes];
};

// One position in all the arrays.
struct Place {
  Index byte_offsets[slots];
  // The elements from here to the end of the fastest axis.
  Index run;

  // The layout's rank must be at least 1.
  INLINE Place(const Layout& layout, Index position) : byte_offsets{} {
    const int rank = layout.rank;
#pragma unroll 1
    for (int i = 0; i < rank; i++) {
      const Layout::Axis& axis = layout.axes[i];
      Index index = position;
      if (i < rank - 1) position = divide(position, axis.extent, axis.reciprocal, index);
      if (i == 0) run = axis.extent - index;
#pragma unroll
      for (int slot = 0; slot < slots; slot++)
        byte_offsets[slot] += index * axis.byte_strides[slot];
    }
  }

  // Moves on by one element, to `position`.
  INLINE void advance(const Layout& layout, Index position) {
    if (--run == 0) return void(*this = Place(layout, position));
#pragma unroll
    for (int slot = 0; slot < slots; slot++)
      byte_offsets[slot] += layout.axes[0].byte_strides[slot];
  }

  template <class T>
  INLINE T* in(T* array, int slot) const {
    return (T*)((char*)array + byte_offsets[slot]);
  }
};
