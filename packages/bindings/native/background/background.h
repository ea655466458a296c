#pragma once

#include <node_api.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_set>

namespace cudats {

class Background;
class ThreadPool;

// kInLibrary is on the GPU too, but inside a large library. See library_calls.h.
enum class Blocks : uint8_t { kNo, kOnCpu, kOnGpu, kInLibrary };

// A task for the JavaScript thread. If its environment has ended first, it is destroyed on the
// posting thread, so its destructor must not use Node-API.
class Message {
 public:
  virtual ~Message() = default;

  // What this throws is an uncaught exception, as from a timer.
  virtual void Receive(napi_env env, Background& background) = 0;
};

// Work that ends off the JavaScript thread and settles a promise.
class Job : public Message {
 private:
  friend class Background;

  void Receive(napi_env env, Background& background) final;

  // Runs on the JavaScript thread. Throwing, in C++ or in JavaScript, rejects the promise.
  virtual napi_value Result(napi_env env) = 0;

  napi_deferred deferred_ = nullptr;
};

// Runs work on other threads for one Node environment (the main thread's or a worker's), and posts
// results back to it. It keeps the event loop alive while a job is pending.
class Background : public std::enable_shared_from_this<Background> {
 public:
  explicit Background(napi_env env);

  // Makes the promise of a job that will later be posted.
  napi_value Promise(napi_env env, Job& job);

  // Each Ref() keeps the event loop alive until a Unref().
  void Ref(napi_env env);
  void Unref(napi_env env);

  // Hands over a message or a finished job, from any thread. It never waits for JavaScript.
  void Post(std::unique_ptr<Message> message);

  // Records that a message was posted while nothing kept the event loop alive. The next call on the
  // JavaScript thread clears the mark, and keeps the loop alive until that message has arrived.
  void MarkUnrefMessage() { hasUnrefMessage_ = true; }
  bool TakeUnrefMessageMark() {
    return hasUnrefMessage_.load(std::memory_order_relaxed) && hasUnrefMessage_.exchange(false);
  }

  // Node does not free the references that are left when an environment ends, so these list them.
  napi_ref CreateReference(napi_env env, napi_value value, uint32_t count);
  void DeleteReference(napi_env env, napi_ref reference);
  void DeleteAllReferences(napi_env env);

  bool IsOwnThread() const { return std::this_thread::get_id() == thread_; }

  // Runs a short `action` under the lock, unless the environment is closing. Returns whether it
  // ran.
  bool IfOpen(auto action) {
    const std::lock_guard lock(mutex_);
    if (!closed_) action();
    return !closed_;
  }

  // Does `work` on a thread of `pool`, or of a shared one, and then posts `job`. Returns the job's
  // promise. `load` comes first and counts as CPU work, whatever the rest may wait for.
  napi_value Run(napi_env env, std::unique_ptr<Job> job, Blocks blocks, std::function<void()> work,
                 std::function<void()> load = {}, ThreadPool* pool = nullptr);

  // Drops what has not started, and waits for CPU work that has: a compiler that is running when
  // its exit handlers are called crashes the process.
  void Close();

  // Whether any work has started and not yet ended.
  bool IsWorking();

 private:
  static void Deliver(napi_env env, napi_value, void* background, void* message);

  // Returns false, and does nothing, if the environment has closed.
  bool Do(Blocks blocks, const std::function<void()>& work);
  bool BeginWork(Blocks blocks);
  void EndWork(Blocks blocks);

  const std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<bool> hasUnrefMessage_ = false;
  napi_threadsafe_function threadsafeFunction_ = nullptr;
  // Used on the JavaScript thread alone.
  size_t pending_ = 0;
  std::unordered_set<napi_ref> references_;

  std::mutex mutex_;
  std::condition_variable workEnded_;
  size_t running_ = 0, runningOnCpu_ = 0;
  bool closed_ = false;
};

}  // namespace cudats
