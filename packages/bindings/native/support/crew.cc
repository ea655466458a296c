#include "support/crew.h"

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

constexpr std::chrono::microseconds kSlice{500};
// Waking a thread takes about as long as its share of a chunk, so it stays up for the next one.
constexpr std::chrono::microseconds kLinger{500};
constexpr size_t kMostHelpers = 15;

// A helper that arrives after the last piece was taken touches nothing but this.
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

// All helpers want the lock at the same moment. A mutex would put them to sleep and wake them one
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

// Helpers serve the latest task of any environment. Its own thread finishes an earlier one.
class Crew {
 public:
  void Offer(std::shared_ptr<Task> task, size_t helpers) {
    {
      const std::lock_guard lock(lock_);
      latest_ = std::move(task);
    }
    ++offers_;
    while (awake_ < helpers) {
      ++awake_;
      try {
        pool_->Submit([this] { Help(); });
      } catch (const std::exception&) {
        // With no thread to be had, the caller does the rest.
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

  void Help() {
    for (size_t seen = 0; seen != offers_;) {
      seen = offers_;
      for (const auto task = Latest(); task->DoOnePiece();) continue;
      const auto end = Clock::now() + kLinger;
      while (seen == offers_ && Clock::now() < end) std::this_thread::yield();
    }
    --awake_;
  }

  ThreadPool* const pool_ = new ThreadPool(kMostHelpers);
  SpinLock lock_;
  std::shared_ptr<Task> latest_;
  std::atomic<size_t> offers_{0};
  std::atomic<size_t> awake_{0};
};

}  // namespace

size_t WorkBriefly(size_t count, size_t threads, const std::function<void(size_t)>& piece) {
  static auto* const crew = new Crew;
  const auto end = Clock::now() + kSlice;
  const auto task = std::make_shared<Task>(&piece, count);
  const size_t hands = std::min({threads, count, kMostHelpers + 1});
  if (hands > 1) crew->Offer(task, hands - 1);
  while (task->DoOnePiece() && Clock::now() < end) continue;
  const size_t begun = std::min(task->taken.exchange(count), count);
  while (task->done < begun) std::this_thread::yield();
  return begun;
}

}  // namespace cudats
