#include "background/thread_pool.h"

#include <pthread.h>

#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#include "background/warm_heap.h"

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
  struct Start {
    ThreadPool* pool;
    std::shared_ptr<ThreadPool> share;
  };
  std::unique_ptr<Start> start(new Start{this, weak_from_this().lock()});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const auto body = [](void* given) -> void* {
    pthread_setname_np(pthread_self(), "cuda-ts");
    std::unique_ptr<Start>(static_cast<Start*>(given))->pool->Work();
    return nullptr;
  };
  pthread_t thread;
  size_t stackBytes = use_ == Use::kWaiting ? kStackBytes : kCompilerStackBytes;
  int error;
  // A small machine or `ulimit -v` may refuse that much address space.
  do {
    pthread_attr_setstacksize(&attributes, stackBytes);
    error = pthread_create(&thread, &attributes, body, start.get());
  } while (error && (stackBytes /= 4) >= kStackBytes);
  pthread_attr_destroy(&attributes);
  if (error) throw std::system_error(error, std::generic_category(), "Cannot start a thread");
  start.release();
  ++threads_;
}

void ThreadPool::Work() {
  std::optional<WarmHeap> warmHeap;
  if (use_ == Use::kCompiling) warmHeap.emplace();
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
