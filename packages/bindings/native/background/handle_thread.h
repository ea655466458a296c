#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace cudats {

// A thread dedicated to one linker handle. NVIDIA's linkers keep state in the thread that created a
// handle, and corrupt the heap if another thread links with it. Using the JavaScript thread would
// block it, and a shared thread would make a short call wait for another handle's link.
class HandleThread {
 public:
  HandleThread();
  HandleThread(const HandleThread&) = delete;
  ~HandleThread();

  // Runs `work` on the thread and waits for it. Concurrent callers run one at a time.
  void Run(const std::function<void()>& work);

  // The process-wide map from handles to their threads. Assigning null removes an entry.
  static void Assign(uint64_t handle, std::shared_ptr<HandleThread> thread);
  static std::shared_ptr<HandleThread> Of(uint64_t handle);

 private:
  enum class State : uint8_t { kIdle, kBusy, kClosed };

  struct Mailbox {
    void SetState(State next);
    State WaitWhile(State current);

    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<State> state = State::kIdle;
    // Only the thread may touch this while the state is kBusy, and only the caller otherwise.
    std::function<void()> task;
  };

  static void Serve(Mailbox& mailbox);

  std::mutex callerMutex_;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace cudats
