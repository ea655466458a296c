#include "ownership/ended_worker.h"

#include <algorithm>

#include "driver.h"
#include "ownership/cleanup_thread.h"
#include "ownership/shared_state.h"
#include "ownership/tracking.h"
#include "support/support.h"
#include "system/descriptors.h"

namespace cudats {
namespace {

using enum Owned;
using namespace std::chrono_literals;

constexpr int32_t kNonBlocking = 1;
constexpr int32_t kDisableTiming = 2;
constexpr int32_t kReservedBytes = 5;

bool IsCaptureError(int32_t status) { return status >= 900 && status <= 908; }

bool WaitsForKernels(Owned kind) { return kind >= kGraphExec && kind <= kGreenContext; }

// The exporter's side of src/memory/sharing/lease.ts in core. A lease that the worker left open
// ends only after its first import, whose descriptor may still be on the way.
bool TryToEndLease(int fd) {
  constexpr uint32_t kRevoked = 0, kClaimed = 1;
  if (system::ReadByte(fd, kRevoked) <= 0 && system::ReadByte(fd, kClaimed) <= 0) return false;
  return system::LockDescriptor(fd, true) == 0 && system::WriteByte(fd, kRevoked, 1) == 0;
}

// The addresses that others are still using.
class LentRanges {
 public:
  explicit LentRanges(const std::vector<Resource>& loans) {
    for (const Resource& loan : loans) {
      if (loan.size > 0) ends_[loan.start] = std::max(ends_[loan.start], loan.start + loan.size);
    }
    uint64_t furthest = 0;
    for (auto& [start, end] : ends_) end = furthest = std::max(furthest, end);
  }

  bool Overlap(const Resource& resource) const {
    const auto after = ends_.lower_bound(resource.start + resource.size);
    return after != ends_.begin() && std::prev(after)->second > resource.start;
  }

 private:
  // For each start, the furthest end of the ranges that begin there or before.
  std::map<uint64_t, uint64_t> ends_;
};

// A worker can be terminated in the middle of a capture.
void EndCapture(CleanupDriver& driver, const Resource& stream) {
  if (!driver.IsCapturing(stream.context, stream.handle)) return;
  Word graph = 0;
  driver.Call(stream.context, "cuStreamEndCapture", stream.handle, &graph);
  if (graph) driver.Call(stream.context, "cuGraphDestroy", graph);
}

bool IsOver(CleanupDriver& driver, const Resource& work) {
  const bool isStream = work.kind == kStream;
  if (isStream ? driver.IsBusy(work.context, work.handle)
               : driver.Call(work.context, "cuEventQuery", work.handle) == Driver::kNotReady) {
    return false;
  }
  // Only a synchronize tells a pool that the frees before this point are over.
  driver.Call(work.context, isStream ? "cuStreamSynchronize" : "cuEventSynchronize", work.handle);
  return true;
}

// Frees pool memory on streams of its own. cuMemFree would need none, but on driver 580 a pool then
// still counts the memory as used.
class PoolFrees {
 public:
  explicit PoolFrees(CleanupDriver& driver) : driver_(driver) {}
  PoolFrees(const PoolFrees&) = delete;
  ~PoolFrees() {
    for (const auto& [context, stream] : streams_) {
      if (stream) driver_.Call(context, "cuStreamDestroy", stream);
    }
  }

  void Free(void* context, uint64_t address) {
    Word& stream = streams_[context];
    if (!stream && driver_.Call(context, "cuStreamCreate", &stream, kNonBlocking)) {
      stream = 0;
      driver_.Call(context, "cuMemFree", address);
      return;
    }
    driver_.Call(context, "cuMemFreeAsync", address, stream);
    // The stream has no other work. A pool must have seen this before it is trimmed or destroyed.
    driver_.Call(context, "cuStreamSynchronize", stream);
  }

 private:
  CleanupDriver& driver_;
  std::map<void*, Word> streams_;
};

void Release(CleanupDriver& driver, PoolFrees& poolFrees, const Resource& resource) {
  switch (resource.kind) {
    case kStaging:
      return AddSpareStaging(resource);
    case kTakenTensor:
      return DeleteTakenTensor(reinterpret_cast<void*>(resource.handle));
    case kDescriptor:
      return static_cast<void>(system::CloseDescriptor(static_cast<int>(resource.handle)));
    case kObject:
      return driver.Destroy(resource.context, resource.destroyer, resource.handle);
    case kPoolMemory:
      return ReleaseUnlessShared(resource.handle,
                                 [&] { poolFrees.Free(resource.context, resource.handle); });
    default:
      return ReleaseUnlessShared(resource.handle, [&] {
        driver.Call(resource.context, ReleaserOf(resource.kind), resource.handle, resource.size);
      });
  }
}

// The default pool keeps what is freed. While other threads use the device, it gives up only as
// much as the worker had left in it, so that their allocations still find their memory mapped.
void TrimDefaultPool(CleanupDriver& driver, void* context,
                     const std::map<uint64_t, uint64_t>& freedByPool) {
  int32_t device;
  Word pool;
  if (driver.Call(context, "cuCtxGetDevice", &device) ||
      driver.Call(context, "cuDeviceGetDefaultMemPool", &pool, device)) {
    return;
  }
  const bool isInUse = OwnedResources::AnyThreadHasStream(
      [&](const Resource& stream) { return stream.context == context; });
  uint64_t keep = 0;
  if (isInUse) {
    if (!freedByPool.contains(pool)) return;
    driver.Call(context, "cuMemPoolGetAttribute", pool, kReservedBytes, &keep);
    keep -= std::min(keep, freedByPool.at(pool));
  }
  driver.Call(context, "cuMemPoolTrimTo", pool, keep);
}

}  // namespace

size_t EndedWorker::Advance(CleanupDriver& driver, bool evenIfBusy) {
  // A call that is still running may make one more resource, or be using one.
  if (IsCalling()) return 0;
  // Their aborts begin first, on other threads.
  if (!resources_->List(kCommunicator, kCommunicator).empty()) return 0;
  // Before the look at the work, because a tensor that is given back adds to that.
  const std::vector<Resource> loans = OpenLoans();
  if (!IsWorkOver(driver)) return 0;
  const auto isIdle = [&](void* context) { return evenIfBusy || driver.IsDeviceIdle(context); };
  if (loanCount_ == loans.size() && std::ranges::none_of(busyContexts_, isIdle)) return 0;
  loanCount_ = loans.size();
  return ReleaseUnused(driver, loans, isIdle);
}

bool EndedWorker::IsWorkOver(CleanupDriver& driver) {
  if (!unfinished_) {
    for (const Resource& stream : resources_->List(kStream, kStream)) EndCapture(driver, stream);
    unfinished_ = resources_->List(kStream, kEvent);
  }
  for (const Resource& stream : resources_->List(kBorrowedStream, kBorrowedStream)) {
    FollowBorrowedStream(driver, stream);
    resources_->Remove(stream.kind, stream.handle);
  }
  while (!unfinished_->empty() && IsOver(driver, unfinished_->back())) unfinished_->pop_back();
  return unfinished_->empty() && *deviceWaits_ == 0;
}

// A stream that someone else owns may never be idle, so an event marks the end of the worker's
// work.
void EndedWorker::FollowBorrowedStream(CleanupDriver& driver, const Resource& borrowed) {
  void* const context = borrowed.context;
  const auto record = [&] {
    const std::lock_guard lock(CaptureMutex());
    Word event;
    if (driver.IsCapturing(context, borrowed.handle) ||
        driver.Call(context, "cuEventCreate", &event, kDisableTiming)) {
      return false;
    }
    unfinished_->push_back({kEvent, event, context});
    return driver.Call(context, "cuEventRecord", event, borrowed.handle) == 0;
  };
  const auto recordIfSame = [&](const Resource& stream) {
    return stream.handle == borrowed.handle && record();
  };
  const size_t before = unfinished_->size();
  const bool isRecorded = borrowed.handle == CleanupDriver::kLegacyStream
                              ? record()
                              : OwnedResources::AnyThreadHasStream(recordIfSame);
  if (unfinished_->size() > before) resources_->Add(unfinished_->back());
  if (isRecorded) return;
  // Another library may have destroyed its stream by now, so only the whole device can be asked.
  ++*deviceWaits_;
  const auto wait = [library = driver.library(), context, waits = deviceWaits_] {
    CleanupDriver own(library);
    // In any mode this wait ends every capture, so it is put off for those that we can see.
    const auto isCapturing = [&](const Resource& stream) {
      return stream.context == context && own.IsCapturing(context, stream.handle);
    };
    while (OwnedResources::AnyThreadHasStream(isCapturing) ||
           IsCaptureError(own.Call(context, "cuCtxSynchronize"))) {
      std::this_thread::sleep_for(50ms);
    }
    --*waits;
  };
  if (!TryToStart(wait)) wait();
}

std::vector<Resource> EndedWorker::OpenLoans() {
  std::vector<Resource> loans = resources_->List(kLease, kExportedTensor);
  std::erase_if(loans, [&](const Resource& loan) {
    return loan.kind == kLease && TryToEndLease(static_cast<int>(loan.handle)) &&
           resources_->Remove(kLease, loan.handle);
  });
  return loans;
}

size_t EndedWorker::ReleaseUnused(CleanupDriver& driver, const std::vector<Resource>& loans,
                                  const std::function<bool(void*)>& isIdle) {
  const LentRanges lent(loans);
  // The handles of what has to stay, and of what that is made of.
  std::set<uint64_t> staying;
  for (const Resource& loan : loans) staying.insert(loan.handle);
  // Its exporter frees that memory as soon as our descriptor of its lease is closed.
  bool hasIpcMemory = false;
  std::set<void*> contexts;
  std::map<uint64_t, uint64_t> freedByPool;
  PoolFrees poolFrees(driver);
  size_t released = 0;
  busyContexts_.clear();
  const auto releaseIfUnused = [&](const Resource& each) {
    const bool isInUse =
        lent.Overlap(each) || staying.contains(each.handle) ||
        (each.kind == kDescriptor && (hasIpcMemory || staying.contains(each.parent)));
    // Asked before each, since another thread may launch a kernel at any time.
    const bool isBusy = !isInUse && WaitsForKernels(each.kind) &&
                        (busyContexts_.contains(each.context) || !isIdle(each.context));
    if (isInUse || isBusy) {
      if (isBusy) busyContexts_.insert(each.context);
      staying.insert(each.handle);
      if (each.parent && each.kind != kDescriptor) staying.insert(each.parent);
      hasIpcMemory |= each.kind == kIpcMemory;
      if (each.kind == kPool && freedByPool.contains(each.handle)) {
        driver.Call(each.context, "cuMemPoolTrimTo", each.handle, 0);
      }
      return;
    }
    resources_->Remove(each.kind, each.handle, each.destroyer);
    Release(driver, poolFrees, each);
    ++released;
    if (each.kind == kPoolMemory) freedByPool[each.parent] += each.size;
    if (each.kind == kPoolMemory || each.kind == kStream) contexts.insert(each.context);
  };
  std::ranges::for_each(resources_->List(kStream, kTakenTensor), releaseIfUnused);
  // Here, because a stream's context can be one of the green contexts that are destroyed next.
  for (void* const context : contexts) TrimDefaultPool(driver, context, freedByPool);
  std::ranges::for_each(resources_->List(kGraphExec, kDescriptor), releaseIfUnused);
  return released;
}

}  // namespace cudats
