#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace cudats {

// A thread that is kept for one handle. NVIDIA's linkers have state in the thread that created a
// handle, and corrupt the heap if another thread links with it. The JavaScript thread cannot be
// that one, and a thread shared by handles would hold a short call behind another handle's link.
class Lane {
 public:
  Lane();
  Lane(const Lane&) = delete;
  ~Lane();

  // Does `work` on the thread and waits for it. Callers take turns.
  void Run(const std::function<void()>& work);

  // The process's lanes, by handle.
  static void Assign(uint64_t handle, std::shared_ptr<Lane> lane);
  static std::shared_ptr<Lane> Of(uint64_t handle);

 private:
  enum class State : uint8_t { kIdle, kBusy, kClosed };

  struct Mailbox {
    void Become(State next);
    State WaitWhile(State current);

    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<State> state = State::kIdle;
    // The thread's while it is busy, and otherwise the caller's.
    std::function<void()> task;
  };

  static void Serve(Mailbox& mailbox);

  std::mutex turn_;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace cudats
