#include "support/strided_memory.h"

#include <cstring>

#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {

StridedMemory::StridedMemory(const Site& site, napi_value memory, napi_value layout) {
  struct {
    ptrdiff_t offset;
    size_t unit;
  } head;
  const std::span<char> words = BorrowBytes(site, layout);
  rank_ = words.size() / sizeof(Axis) - 1;
  if (rank_ < 1 || rank_ > kMaxAxes) site.ThrowRangeError("has too few or too many axes");
  std::memcpy(&head, words.data(), sizeof head);
  std::memcpy(axes_.data(), words.data() + sizeof head, rank_ * sizeof(Axis));
  unit_ = head.unit;

  ptrdiff_t lowest = head.offset, end;
  bool invalid = unit_ == 0 || __builtin_add_overflow(head.offset, unit_, &end);
  for (const auto& [extent, stride] : std::span(axes_).first(rank_)) {
    ptrdiff_t reach;
    ptrdiff_t& bound = stride < 0 ? lowest : end;
    invalid = invalid || extent == 0 || __builtin_mul_overflow(size_, extent, &size_) ||
              __builtin_mul_overflow(extent - 1, stride, &reach) ||
              __builtin_add_overflow(bound, reach, &bound);
  }
  if (invalid || lowest < 0) site.ThrowRangeError("has an impossible layout");

  if (TypeOf(site.env(), memory) == napi_bigint) {
    first_ = static_cast<char*>(Read<kAddress>(site, memory)) + head.offset;
    return;
  }
  const std::span<char> bytes = BorrowBytes(site, memory);
  if (static_cast<size_t>(end) > bytes.size()) {
    site.ThrowRangeError("has shrunk to " + std::to_string(bytes.size()) + " bytes");
  }
  first_ = bytes.data() + head.offset;
}

}  // namespace cudats
