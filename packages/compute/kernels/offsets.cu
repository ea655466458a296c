// Ragged segments, which are given by their boundaries. The program defines `Offset`.

// Whether boundary `i` lies in the array, and not before the one before it.
INLINE bool check_offset(const Offset* offsets, Index i, Index size, checks& checks) {
  const Offset offset = offsets[i];
  if ((uint64)offset > (uint64)size) {
    checks.fail("ERR_OUT_OF_BOUNDS offsets has {}, but the array has {} elements", offset, size);
  } else if (i > 0 && offset < offsets[i - 1]) {
    checks.fail("ERR_OUT_OF_BOUNDS offsets must not decrease, but has {} after {}", offset,
                offsets[i - 1]);
  } else {
    return true;
  }
  return false;
}

// Sets a bit for each boundary, and for the first element, in zeroed memory. With no `heads` it
// only checks them.
__global__ void mark_heads(const void* offsets, Index count, Index size, void* heads,
                           checks checks) {
  const Index i = thread_index();
  if (i >= count || !check_offset((const Offset*)offsets, i, size, checks) || !heads) return;
  const Offset* own = (const Offset*)offsets + i;
  if (i == 0) atomicOr((unsigned*)heads, 1);
  if (i == 0 || own[0] != own[-1]) atomicOr((unsigned*)heads + *own / 32, 1u << *own % 32);
}
