#pragma once

#include <cstdlib>
#include <memory>

namespace cudats {

// Keeps some of this thread's heap from going back to the system while it lives. glibc trims the
// free top of a heap, so each compile or link would fault the same megabytes in again. Tuning
// malloc would change the whole process, whereas a block in use above the free space is local.
class WarmHeap {
 public:
  WarmHeap();

 private:
  std::unique_ptr<void, decltype(&std::free)> top_{nullptr, std::free};
};

}  // namespace cudats
