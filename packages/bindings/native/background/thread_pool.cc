#include "background/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "system/memory.h"
#include "system/threads.h"

namespace cudats {
namespace {

// A thread's default stack depends on the C library and ulimit.
constexpr size_t kStackBytes = 16 << 20;
// NVRTC takes up to 8 KiB for each level of nesting and 3 KiB for each operator of an expression,
// and never checks. This holds all that core lets through. Untouched pages take no memory.
constexpr size_t kCompilerStackBytes = 1 << 30;
constexpr std::chrono::seconds kIdleLimit{5};

}  // namespace

void ThreadPool::Submit(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= idle_ && threads_ < limit_) StartThread();
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void ThreadPool::Close() {
  const std::lock_guard lock(mutex_);
  isClosed_ = true;
  wake_.notify_all();
}

void ThreadPool::StartThread() {
  const auto body = [this, share = weak_from_this().lock()] {
    system::NameThread("cuda-ts");
    Work();
    system::DiscardFreeHeap();
  };
  size_t stackBytes = use_ == Use::kWaiting ? kStackBytes : kCompilerStackBytes;
  std::error_code error;
  // A small machine or `ulimit -v` may refuse that much address space.
  do error = system::StartThread(stackBytes, body);
  while (error && (stackBytes /= 4) >= kStackBytes);
  if (error) throw std::system_error(error, "Cannot start a thread");
  ++threads_;
}

void ThreadPool::Work() {
  const auto warmHeap = use_ == Use::kCompiling ? system::KeepHeapWarm() : nullptr;
  std::unique_lock lock(mutex_);
  for (;;) {
    ++idle_;
    const auto isCalled = [&] { return !tasks_.empty() || isClosed_; };
    if (use_ == Use::kDedicated) {
      wake_.wait(lock, isCalled);
    } else {
      wake_.wait_for(lock, kIdleLimit, isCalled);
    }
    --idle_;
    if (tasks_.empty()) break;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
  --threads_;
}

}  // namespace cudats
