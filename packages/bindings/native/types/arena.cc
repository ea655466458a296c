#include "types/arena.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace cudats {

#ifdef __SANITIZE_ADDRESS__
// A block for each allocation, so that the sanitizer sees where it ends.
Arena::Arena(std::span<char>) : next_(nullptr), left_(0) {}
#else
Arena::Arena(std::span<char> first) : next_(first.data()), left_(first.size()) {}
#endif

char* Arena::Allocate(size_t size, size_t alignment) {
  size = std::max<size_t>(size, 1);
  if (std::align(alignment, size, next_, left_)) {
    char* const start = static_cast<char*>(std::memset(next_, 0, size));
    next_ = start + size;
    left_ -= size;
    return start;
  }
  size_t space = size + (alignment > alignof(std::max_align_t) ? alignment : 0);
  void* block = blocks_.emplace_back(std::calloc(space, 1)).get();
  if (!block) throw std::bad_alloc();
  return static_cast<char*>(std::align(alignment, size, block, space));
}

}  // namespace cudats
