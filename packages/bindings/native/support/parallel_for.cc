#include "support/parallel_for.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>

#include "background/thread_pool.h"

namespace cudats {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kTimeSlice{500};
// How long an idle worker spins for the next task. Waking it would take as long as its share of the
// work.
constexpr std::chrono::microseconds kSpinTime{500};
constexpr size_t kMaxWorkers = 15;

// Shared with the workers. One that starts after the last piece was taken touches only this.
struct Task {
  bool DoOnePiece() {
    const size_t index = taken++;
    if (index >= count) return false;
    (*piece)(index);
    ++done;
    return true;
  }

  const std::function<void(size_t)>* piece;
  size_t count;
  std::atomic<size_t> taken{0};
  std::atomic<size_t> done{0};
};

// All workers want the lock at the same moment. A mutex would put them to sleep and wake them one
// by one, which takes longer than their task.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

// Workers help only with the latest task in the process. An earlier task is finished by its caller.
class Workers {
 public:
  void Start(std::shared_ptr<Task> task, size_t workerCount) {
    {
      const std::lock_guard lock(lock_);
      latest_ = std::move(task);
    }
    ++generation_;
    while (awake_ < workerCount) {
      ++awake_;
      try {
        pool_->Submit([this] { Work(); });
      } catch (const std::exception&) {
        // If no thread can be started, the caller does the rest.
        --awake_;
        return;
      }
    }
  }

 private:
  std::shared_ptr<Task> Latest() {
    const std::lock_guard lock(lock_);
    return latest_;
  }

  void Work() {
    for (size_t seen = 0; seen != generation_;) {
      seen = generation_;
      for (const auto task = Latest(); task->DoOnePiece();) continue;
      const auto end = Clock::now() + kSpinTime;
      while (seen == generation_ && Clock::now() < end) std::this_thread::yield();
    }
    --awake_;
  }

  ThreadPool* const pool_ = new ThreadPool(kMaxWorkers);
  SpinLock lock_;
  std::shared_ptr<Task> latest_;
  std::atomic<size_t> generation_{0};
  std::atomic<size_t> awake_{0};
};

}  // namespace

size_t TimedParallelFor(size_t count, size_t threads, const std::function<void(size_t)>& piece) {
  static auto* const workers = new Workers;
  const auto end = Clock::now() + kTimeSlice;
  const auto task = std::make_shared<Task>(&piece, count);
  const size_t threadCount = std::min({threads, count, kMaxWorkers + 1});
  if (threadCount > 1) workers->Start(task, threadCount - 1);
  while (task->DoOnePiece() && Clock::now() < end) continue;
  const size_t begun = std::min(task->taken.exchange(count), count);
  while (task->done < begun) std::this_thread::yield();
  return begun;
}

}  // namespace cudats
