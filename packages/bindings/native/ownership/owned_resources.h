#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace cudats {

class Background;

// The kinds of resource, in the order in which an ended worker's are released.
enum class Owned : uint8_t {
  // These two keep what lies in their range of addresses, for someone else who is using it.
  kLease,
  kExportedTensor,
  // The work on these three must be over before anything is released.
  kBorrowedStream,
  kStream,
  kEvent,

  kTexture,
  kSurface,
  kStaging,
  kPoolMemory,
  kMapping,
  kReservation,
  kChunk,
  kPool,
  kTakenTensor,
  // To release these, the driver waits for every running kernel, and meanwhile blocks launches.
  kGraphExec,
  kGraph,
  // A handle, a plan or a descriptor of one of the libraries.
  kObject,
  kMemory,
  kPinnedMemory,
  kArray,
  kMipmap,
  kIpcMemory,
  kLibrary,
  kGreenContext,

  kDescriptor,
  // It needs no driver, and is released apart from the rest.
  kNvmlEventSet,
  // One of NCCL's. It is aborted before all the rest, and apart from it.
  kCommunicator,
};

// The names are those of `OwnedKind` in src/support/ownership.ts. Throws for any other.
Owned OwnedKindNamed(std::string_view name);

struct Resource {
  Owned kind;
  uint64_t handle;
  void* context = nullptr;
  // The addresses that it covers. By default, only its handle.
  uint64_t start = handle;
  uint64_t size = 1;
  // The pool of an allocation, the chunk of a mapping, or the pool or chunk that a descriptor is
  // of.
  uint64_t parent = 0;
  // For an object or a communicator, its library's function that takes the handle.
  void* destroyer = nullptr;
  // Greater for one that was made later.
  uint64_t order = 0;
};

// What core has made in one environment and not yet released. Any thread may use it.
class OwnedResources {
 public:
  // The main thread's has only streams, since nothing is released when the process ends.
  static std::shared_ptr<OwnedResources> Create(bool isWorker);
  // The stream that is being tested is not destroyed meanwhile.
  static bool AnyThreadHasStream(const std::function<bool(const Resource&)>& test);

  bool isWorker() const { return isWorker_; }
  bool Tracks(Owned kind) const { return isWorker_ || kind == Owned::kStream; }

  // A handle can be added several times, and is then removed as often.
  void Add(Resource resource);
  // Returns whether it was there.
  bool Remove(Owned kind, uint64_t handle, void* destroyer = nullptr);
  // Those of the kinds from `first` to `last`, in that order and the newest of each first.
  std::vector<Resource> List(Owned first, Owned last) const;
  bool IsEmpty() const;

  // The calls of the other major's addon, if that lists its objects here too.
  void SetGuest(std::shared_ptr<Background> guest);
  bool IsGuestWorking() const;

 private:
  struct Key {
    Owned kind;
    uint64_t handle;
    // Two libraries may both number their objects from 1.
    uintptr_t destroyer = 0;

    auto operator<=>(const Key&) const = default;
  };

  explicit OwnedResources(bool isWorker) : isWorker_(isWorker) {}

  const bool isWorker_;
  mutable std::mutex mutex_;
  std::multimap<Key, Resource> all_;
  uint64_t added_ = 0;
  std::shared_ptr<Background> guest_;
};

}  // namespace cudats
