#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "values/site.h"

namespace cudats {

// Strided host memory, as a sequence of units with the last axis varying fastest.
class StridedMemory {
 public:
  // Throws unless every unit lies within `memory`, which an address is trusted to hold. The result
  // is valid only until JavaScript next runs.
  StridedMemory(const Site& site, napi_value memory, napi_value layout);

  size_t unit() const { return unit_; }
  size_t size() const { return size_; }
  bool IsFlat() const { return rank_ == 1 && axes_[0].stride == static_cast<ptrdiff_t>(unit_); }

  // Calls `row(position, address, stride, length)` for each straight run of the given units,
  // for as long as that returns true.
  void ForEachRow(size_t position, size_t count, auto row) const {
    std::array<size_t, kMaxAxes> index;
    ptrdiff_t offset = 0;
    for (size_t axis = rank_, rest = position; axis-- > 0; rest /= axes_[axis].extent) {
      index[axis] = rest % axes_[axis].extent;
      offset += axes_[axis].Reach(index[axis]);
    }
    const size_t last = rank_ - 1;
    for (const size_t end = position + count;;) {
      const size_t length = std::min(axes_[last].extent - index[last], end - position);
      if (!row(position, first_ + offset, axes_[last].stride, length)) return;
      if ((position += length) == end) return;
      size_t axis = last;
      do {
        offset -= axes_[axis].Reach(index[axis]);
        index[axis--] = 0;
      } while (index[axis] + 1 == axes_[axis].extent);
      ++index[axis];
      offset += axes_[axis].stride;
    }
  }

 private:
  static constexpr size_t kMaxAxes = 64;

  struct Axis {
    ptrdiff_t Reach(size_t steps) const { return static_cast<ptrdiff_t>(steps) * stride; }
    size_t extent;
    ptrdiff_t stride;
  };

  char* first_;
  size_t unit_;
  size_t size_ = 1;
  size_t rank_;
  std::array<Axis, kMaxAxes> axes_;
};

}  // namespace cudats
