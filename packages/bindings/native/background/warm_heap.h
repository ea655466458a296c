#pragma once

#include <cstdlib>
#include <memory>

namespace cudats {

// Stops glibc from returning the first 16 MiB of this thread's heap to the system while it lives.
// Otherwise each compile or link faults over a thousand pages in again. On CUDA 13.2 that costs 10%
// more CPU time for a small compile, and 35% more for a small LTO link. glibc trims only the free
// top of a heap, so one block in use above the free space is enough. mallopt() would change the
// whole process.
class WarmHeap {
 public:
  WarmHeap();

 private:
  std::unique_ptr<void, decltype(&std::free)> top_{nullptr, std::free};
};

}  // namespace cudats
