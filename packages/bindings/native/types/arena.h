#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace cudats {

// Zeroed memory that is freed all together. It comes from `first` while that lasts.
class Arena {
 public:
  explicit Arena(std::span<char> first = {});

  char* Allocate(size_t size, size_t alignment = 1);

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  void* next_;
  size_t left_;
  std::vector<std::unique_ptr<void, Free>> blocks_;
};

}  // namespace cudats
