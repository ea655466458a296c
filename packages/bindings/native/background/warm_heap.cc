#include "background/warm_heap.h"

#include <array>

namespace cudats {
namespace {

// Below the size from which malloc maps each block by itself.
constexpr size_t kBlockBytes = 120 << 10;
constexpr size_t kWarmBytes = 16 << 20;

}  // namespace

WarmHeap::WarmHeap() {
  // Volatile, or the compiler would leave out what is only allocated and freed.
  std::array<void* volatile, kWarmBytes / kBlockBytes> below;
  for (auto& block : below) block = std::malloc(kBlockBytes);
  top_.reset(std::malloc(kBlockBytes));
  for (void* block : below) std::free(block);
}

}  // namespace cudats
