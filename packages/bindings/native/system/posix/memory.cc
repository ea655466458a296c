#include "system/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <new>

namespace cudats::system {

void* AllocatePages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return pages;
}

void FreePages(void* pages, size_t size) { munmap(pages, size); }

// Otherwise each compile or link faults over a thousand pages in again. On CUDA 13.2 that costs 10%
// more CPU time for a small compile, and 35% more for a small LTO link. glibc trims only the free
// top of a heap, so one block in use above the free space is enough. mallopt() would change the
// whole process.
std::unique_ptr<void, Free> KeepHeapWarm() {
  // Below the size from which malloc maps each block by itself.
  constexpr size_t kBlockBytes = 120 << 10;
  constexpr size_t kWarmBytes = 16 << 20;
  // Volatile, or the compiler would leave out what is only allocated and freed.
  std::array<void* volatile, kWarmBytes / kBlockBytes> below;
  for (auto& block : below) block = std::malloc(kBlockBytes);
  std::unique_ptr<void, Free> top(std::malloc(kBlockBytes));
  for (void* block : below) std::free(block);
  return top;
}

// glibc keeps up to 64 MiB at the top of an ended thread's heap, and a small compile leaves 10.
// malloc_trim() skips that part, and would hold up other threads. So this allocates it to drop it.
void DiscardFreeHeap() {
  constexpr size_t kBlockBytes = 1 << 20;
  const uintptr_t page = sysconf(_SC_PAGESIZE);
  std::array<std::unique_ptr<void, Free>, 60> blocks;
  for (auto& block : blocks) {
    block.reset(std::malloc(kBlockBytes));
    if (!block) return;
    const uintptr_t firstPage = (reinterpret_cast<uintptr_t>(block.get()) + page - 1) / page * page;
    madvise(reinterpret_cast<void*>(firstPage), kBlockBytes - page, MADV_DONTNEED);
  }
}

}  // namespace cudats::system
