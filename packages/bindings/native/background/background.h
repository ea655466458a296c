#pragma once

#include <napi.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "call/function.h"

namespace cudats {

// Work that ends off the JavaScript thread and settles a promise. If its environment has gone by
// then, it is destroyed where it is, so its destructor must not use Node-API.
class Job {
 public:
  virtual ~Job() = default;

 private:
  friend class Background;

  // Runs on the JavaScript thread. Throwing, in C++ or in JavaScript, rejects the promise.
  virtual napi_value Result(napi_env env) = 0;

  napi_deferred deferred_ = nullptr;
};

// One environment's link to other threads. It keeps the event loop alive while a job is pending.
class Background : public std::enable_shared_from_this<Background> {
 public:
  explicit Background(napi_env env);

  // Makes the promise of a job that will later be posted.
  napi_value Promise(napi_env env, Job& job);

  // Hands a finished job back, from any thread.
  void Post(std::unique_ptr<Job> job);

  // Does `work` on a pool thread and then posts `job`. Returns the job's promise.
  napi_value Run(napi_env env, std::unique_ptr<Job> job, Blocks blocks, std::function<void()> work);

  // Drops what has not started, and waits for CPU work that has: a compiler that is running when
  // its exit handlers are called crashes the process.
  void Close();

 private:
  static void Deliver(napi_env env, napi_value, void* background, void* job);

  bool BeginWork(Blocks blocks);
  void EndWork(Blocks blocks);

  napi_threadsafe_function channel_ = nullptr;
  // Used on the JavaScript thread alone.
  size_t pending_ = 0;

  std::mutex mutex_;
  std::condition_variable workEnded_;
  size_t runningOnCpu_ = 0;
  bool closed_ = false;
};

}  // namespace cudats
