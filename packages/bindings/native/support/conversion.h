#pragma once

#include <cstddef>
#include <string_view>

namespace cudats {

// Turns scalars of one dtype into another, rounding once, to nearest and ties to even.
class Conversion {
 public:
  // Throws unless both are names of scalar dtypes.
  Conversion(std::string_view from, std::string_view to);

  size_t fromSize() const { return fromSize_; }
  size_t toSize() const { return toSize_; }

  // Returns `count`, or else the index of the first value that the new type cannot hold: a
  // fraction or one out of range for an integer, or a finite one that would become infinite.
  size_t Run(char* to, const char* from, ptrdiff_t fromStride, size_t count) const {
    return run_(to, from, fromStride, count);
  }

 private:
  size_t fromSize_ = 0;
  size_t toSize_ = 0;
  size_t (*run_)(char*, const char*, ptrdiff_t, size_t) = nullptr;
};

}  // namespace cudats
