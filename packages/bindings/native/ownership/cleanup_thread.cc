#include "ownership/cleanup_thread.h"

#include <atomic>
#include <list>
#include <utility>

#include "library.h"
#include "ownership/ended_worker.h"
#include "support/support.h"
#include "system/threads.h"
#include "values/scalar.h"

namespace cudats {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> isStopped = false;

// It runs only while a worker has something left, and keeps no process alive.
class CleanupThread {
 public:
  void Add(void* driverLibrary, EndedWorker worker) {
    const std::lock_guard lock(mutex_);
    arrived_.push_back({std::move(worker), Clock::now() + kCleanupPause});
    if (isRunning_ || isStopped) return;
    std::thread([=, this] { Work(driverLibrary); }).detach();
    isRunning_ = true;
  }

  // Waits for a round that begins now. Returns how many resources have ever been released.
  size_t Flush(bool evenIfBusy) {
    std::unique_lock lock(mutex_);
    if (!isRunning_ || isStopped) return released_;
    evenIfBusy_ |= evenIfBusy;
    const uint64_t request = ++requested_;
    wake_.NotifyOne();
    roundEnded_.wait(lock, [&] { return served_ >= request || !isRunning_; });
    return released_;
  }

  void WaitUntilStopped() {
    std::unique_lock lock(mutex_);
    wake_.NotifyOne();
    // Not for ever, since a call may be waiting for a kernel that never ends.
    roundEnded_.wait_for(lock, std::chrono::milliseconds(500), [&] { return !isRunning_; });
  }

 private:
  struct Entry {
    EndedWorker worker;
    Clock::time_point firstRound;
  };

  void Work(void* driverLibrary) {
    system::NameThread("cuda-ts cleanup");
    std::optional<CleanupDriver> driver;
    std::list<Entry> entries;
    std::unique_lock lock(mutex_);
    while (!isStopped && (!entries.empty() || !arrived_.empty())) {
      if (served_ == requested_) wake_.WaitFor(lock, kCleanupPause);
      if (isStopped) break;
      entries.splice(entries.end(), arrived_);
      const uint64_t request = requested_;
      const bool isFlush = request > served_, evenIfBusy = std::exchange(evenIfBusy_, false);
      lock.unlock();
      if (!driver) driver.emplace(driverLibrary);
      size_t released = 0;
      for (auto& [worker, firstRound] : entries) {
        if (isFlush || Clock::now() >= firstRound) released += worker.Advance(*driver, evenIfBusy);
      }
      entries.remove_if([](const Entry& entry) { return entry.worker.IsDone(); });
      lock.lock();
      released_ += released;
      served_ = request;
      roundEnded_.notify_all();
    }
    served_ = requested_;
    isRunning_ = false;
    roundEnded_.notify_all();
  }

  std::mutex mutex_;
  system::SteadyCondition wake_;
  std::condition_variable roundEnded_;
  std::list<Entry> arrived_;
  bool isRunning_ = false;
  bool evenIfBusy_ = false;
  uint64_t requested_ = 0, served_ = 0;
  size_t released_ = 0;
};

// Never destroyed, since its thread outlives static destructors.
CleanupThread& Cleanup() {
  static auto* const only = new CleanupThread;
  return *only;
}

}  // namespace

void ReleaseAfterWorker(void* driverLibrary, std::shared_ptr<OwnedResources> resources,
                        std::shared_ptr<Background> background) {
  EndedWorker worker(std::move(resources), std::move(background));
  if (worker.IsDone()) return;
  CleanupDriver::StopAtExit();
  try {
    Cleanup().Add(driverLibrary, std::move(worker));
  } catch (const std::system_error&) {
    // No thread could be started. The next worker that ends tries again, for this one too.
  }
}

void FreeEventSetsAfterWorker(void* nvml, OwnedResources& resources,
                              std::shared_ptr<Background> background) {
  const std::vector<Resource> sets = resources.List(Owned::kNvmlEventSet, Owned::kNvmlEventSet);
  if (sets.empty()) return;
  for (const Resource& set : sets) resources.Remove(set.kind, set.handle);
  CleanupDriver::StopAtExit();
  const auto work = [sets, background, free = FindSymbol(nvml, "nvmlEventSetFree")] {
    // A set must not be freed during a wait.
    do std::this_thread::sleep_for(kCleanupPause);
    while (background->IsWorking());
    if (isStopped) return;
    for (const Resource& set : sets) CleanupDriver::CallOtherLibrary(free, set.handle);
  };
  // With no thread to wait, they stay.
  TryToStart(work);
}

void StopCleanup() {
  isStopped = true;
  Cleanup().WaitUntilStopped();
}

napi_value FlushEndedWorkers(napi_env env, napi_callback_info info) {
  napi_value argument;
  ReadArguments(env, info, "flushEndedWorkers", 1, &argument);
  const size_t released =
      Cleanup().Flush(Read<kBool>({env, "flushEndedWorkers", "evenIfBusy"}, argument));
  return MakeScalar(env, kSize, &released);
}

}  // namespace cudats
