#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace cudats {

// Threads of our own, since four long calls on libuv's pool would stall all file and DNS work.
// They start on demand and end when idle. Nothing joins them, so a pool must never be destroyed,
// unless a shared_ptr owns it: its threads then hold a share too.
class ThreadPool : public std::enable_shared_from_this<ThreadPool> {
 public:
  // A thread that compiles or links gets a warm heap and a very large stack.
  // A dedicated one may compile too, and lasts until Close(), as it holds a library's state.
  enum class Use { kWaiting, kCompiling, kDedicated };

  explicit ThreadPool(size_t limit, Use use = Use::kWaiting) : limit_(limit), use_(use) {}

  void Submit(std::function<void()> task);
  // Has the threads end as soon as no task is left.
  void Close();

 private:
  void StartThread();
  void Work();

  const size_t limit_;
  const Use use_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
  bool isClosed_ = false;
};

}  // namespace cudats
