#pragma once

#include <pthread.h>

#include <chrono>
#include <mutex>

namespace cudats {

// Built for a glibc before 2.30, std::condition_variable times its waits by the wall clock, and
// so oversleeps by as much as that is set back.
class SteadyCondition {
 public:
  SteadyCondition() {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&condition_, &attributes);
    pthread_condattr_destroy(&attributes);
  }
  SteadyCondition(const SteadyCondition&) = delete;
  ~SteadyCondition() { pthread_cond_destroy(&condition_); }

  void NotifyOne() { pthread_cond_signal(&condition_); }

  void Wait(std::unique_lock<std::mutex>& lock) {
    pthread_cond_wait(&condition_, lock.mutex()->native_handle());
  }

  void WaitFor(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds duration) {
    constexpr long kSecond = 1'000'000'000;
    timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    const long nanoseconds = end.tv_nsec + duration.count();
    end.tv_sec += nanoseconds / kSecond;
    end.tv_nsec = nanoseconds % kSecond;
    pthread_cond_timedwait(&condition_, lock.mutex()->native_handle(), &end);
  }

 private:
  pthread_cond_t condition_;
};

}  // namespace cudats
