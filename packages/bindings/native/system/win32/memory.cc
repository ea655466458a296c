#include "system/memory.h"

#include <windows.h>

#include <new>

namespace cudats::system {

void* AllocatePages(size_t size) {
  void* pages = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (!pages) throw std::bad_alloc();
  return pages;
}

void FreePages(void* pages, size_t) { VirtualFree(pages, 0, MEM_RELEASE); }

// All threads share one heap.
std::unique_ptr<void, Free> KeepHeapWarm() { return nullptr; }
void DiscardFreeHeap() {}

}  // namespace cudats::system
