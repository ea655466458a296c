#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace cudats {

// Threads of our own, since four long calls on libuv's pool would stall all file and DNS work.
// They start on demand and end when idle. A pool is never destroyed, so nothing joins at exit.
class ThreadPool {
 public:
  enum class Heap { kUsual, kWarm };

  explicit ThreadPool(size_t limit, Heap heap = Heap::kUsual) : limit_(limit), heap_(heap) {}
  ~ThreadPool() = delete;

  void Submit(std::function<void()> task);

 private:
  void StartThread();
  void Work();

  const size_t limit_;
  const Heap heap_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace cudats
