#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace cudats::system {

// Memory straight from the system, which gets it back when it is freed. Throws std::bad_alloc.
void* AllocatePages(size_t size);
void FreePages(void* pages, size_t size);

struct Free {
  void operator()(void* block) const { std::free(block); }
};

// Keeps the first 16 MiB of this thread's heap from going back to the system, where the C library
// has a heap for each thread, for as long as the result lives.
std::unique_ptr<void, Free> KeepHeapWarm();

// Gives the free memory of this thread's heap back to the system, for a thread that is ending.
void DiscardFreeHeap();

}  // namespace cudats::system
