// Moves elements by index. The program defines `Item`, `Subscript`, which is the type of the
// indices, `threads`, and `items` for each thread.
#include "layout.cuh"

// In the layout, the indexed array has no stride where the indices have theirs. Its own axis has
// `extent` elements that are `byte_stride` apart.
enum Slot { indexed_slot, index_slot, value_slot };

INLINE bool is_inside(Subscript index, Index extent) { return (uint64)index < (uint64)extent; }

INLINE void fail_outside(Subscript index, Index extent, checks& checks) {
  checks.fail("ERR_OUT_OF_BOUNDS indices has {}, but the axis has {} elements", index, extent);
}

__global__ __launch_bounds__(threads) void gather(const void* source, const void* indices,
                                                  void* output, Index size, Index extent,
                                                  Index byte_stride,
                                                  const __grid_constant__ Layout layout,
                                                  checks checks) {
  const Index first = (Index)blockIdx.x * (items * threads) + threadIdx.x;
  const char* from[items];
  Item *to[items], loaded[items];
  Subscript index[items];
  // In three rounds, so that the loads of each are under way together.
#pragma unroll
  for (int u = 0; u < items; u++) {
    const Place place(layout, min(first + u * threads, size - 1));
    from[u] = place.in((const char*)source, indexed_slot);
    to[u] = place.in((Item*)output, value_slot);
    index[u] = *place.in((const Subscript*)indices, index_slot);
  }
#pragma unroll
  for (int u = 0; u < items; u++) {
    loaded[u] = is_inside(index[u], extent)
                    ? *(const Item*)(from[u] + (Index)index[u] * byte_stride)
                    : Item{};
  }
#pragma unroll
  for (int u = 0; u < items; u++) {
    if (first + u * threads >= size) break;
    *to[u] = loaded[u];
    if (!is_inside(index[u], extent)) fail_outside(index[u], extent, checks);
  }
}

// A hash table that finds the last of equal indices, so that a scatter has one result. A cell has
// that index's position plus 1, or 0 if it is free. With a cell for every index, none collide.
struct LastUses {
  uint64* cells;
  Index cell_count, extent;
  const Subscript* indices;

  INLINE Index home(uint64 index) const {
    return cell_count == extent ? index : __umul64hi(index * 0x9e3779b97f4a7c15, cell_count);
  }
  INLINE Index next(Index cell) const { return cell + 1 == cell_count ? 0 : cell + 1; }

  INLINE void note(Index position) const {
    const Subscript index = indices[position];
    for (Index cell = home(index);; cell = next(cell)) {
      const uint64 held = atomicCAS(cells + cell, 0, position + 1);
      if (held == 0) return;
      if (indices[held - 1] == index) return void(atomicMax(cells + cell, position + 1));
    }
  }

  INLINE bool is_last(Index position) const {
    const Subscript index = indices[position];
    for (Index cell = home(index);; cell = next(cell)) {
      const Index held = cells[cell] - 1;
      if (held == position || indices[held] == index) return held == position;
    }
  }
};

// For a scatter, the indices are contiguous.
__global__ __launch_bounds__(threads) void note_last_uses(const void* indices, Index count,
                                                          Index extent, void* cells,
                                                          Index cell_count, checks checks) {
  const LastUses uses{(uint64*)cells, cell_count, extent, (const Subscript*)indices};
  const Index position = thread_index();
  if (position >= count) return;
  if (is_inside(uses.indices[position], extent))
    uses.note(position);
  else
    fail_outside(uses.indices[position], extent, checks);
}

__global__ __launch_bounds__(threads) void scatter(void* destination, const void* indices,
                                                   const void* values, Index size, Index extent,
                                                   Index byte_stride, const void* cells,
                                                   Index cell_count,
                                                   const __grid_constant__ Layout layout) {
  if (thread_index() >= size) return;
  const LastUses uses{(uint64*)cells, cell_count, extent, (const Subscript*)indices};
  const Place place(layout, thread_index());
  const Index position = place.byte_offsets[index_slot] / sizeof(Subscript);
  const Subscript index = uses.indices[position];
  if (!is_inside(index, extent) || !uses.is_last(position)) return;
  char* to = place.in((char*)destination, indexed_slot) + (Index)index * byte_stride;
  *(Item*)to = *place.in((const Item*)values, value_slot);
}
