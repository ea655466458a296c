#include "background/background.h"

#include <thread>
#include <utility>

#include "background/library_calls.h"
#include "background/thread_pool.h"
#include "values/sequence.h"

namespace cudats {
namespace {

ThreadPool& PoolFor(Blocks blocks) {
  static auto* const cpu = new ThreadPool(std::max(4u, std::thread::hardware_concurrency()),
                                          ThreadPool::Use::kCompiling);
  // Without a limit, so that a short wait never queues behind long ones.
  static auto* const gpu = new ThreadPool(SIZE_MAX);
  return blocks == Blocks::kOnCpu ? *cpu : *gpu;
}

// What `action` throws, in C++ or in JavaScript, or null.
napi_value ThrownBy(napi_env env, auto action) {
  try {
    action();
  } catch (...) {
    RethrowToJavaScript(env);
  }
  bool failed = false;
  napi_value thrown = nullptr;
  napi_is_exception_pending(env, &failed);
  if (failed) napi_get_and_clear_last_exception(env, &thrown);
  return thrown;
}

}  // namespace

Background::Background(napi_env env) {
  Check(env,
        napi_create_threadsafe_function(env, nullptr, nullptr, MakeText(env, "cuda-ts"), 0, 1,
                                        nullptr, nullptr, this, Deliver, &threadsafeFunction_));
  Check(env, napi_unref_threadsafe_function(env, threadsafeFunction_));
}

napi_value Background::Promise(napi_env env, Job& job) {
  napi_value promise;
  Check(env, napi_create_promise(env, &job.deferred_, &promise));
  Ref(env);
  return promise;
}

void Background::Ref(napi_env env) {
  if (pending_++ == 0) Check(env, napi_ref_threadsafe_function(env, threadsafeFunction_));
}

void Background::Unref(napi_env env) {
  if (--pending_ == 0) napi_unref_threadsafe_function(env, threadsafeFunction_);
}

napi_ref Background::CreateReference(napi_env env, napi_value value, uint32_t count) {
  napi_ref reference;
  Check(env, napi_create_reference(env, value, count, &reference));
  references_.insert(reference);
  return reference;
}

void Background::DeleteReference(napi_env env, napi_ref reference) {
  if (references_.erase(reference)) napi_delete_reference(env, reference);
}

void Background::DeleteAllReferences(napi_env env) {
  for (const napi_ref reference : std::exchange(references_, {})) {
    napi_delete_reference(env, reference);
  }
}

void Background::Post(std::unique_ptr<Message> message) {
  // A message that is not posted is destroyed after the lock is released, as its destructor may
  // post.
  IfOpen([&] {
    if (napi_call_threadsafe_function(threadsafeFunction_, message.get(), napi_tsfn_nonblocking) ==
        napi_ok) {
      message.release();
    }
  });
}

napi_value Background::Run(napi_env env, std::unique_ptr<Job> job, Blocks blocks,
                           std::function<void()> work, std::function<void()> load,
                           ThreadPool* pool) {
  if (!pool) pool = &PoolFor(blocks);
  pool->Submit([self = shared_from_this(), job = job.get(), blocks, work, load] {
    std::unique_ptr<Job> owned(job);
    if (load && !self->Do(Blocks::kOnCpu, load)) return;
    if (self->Do(blocks, work)) self->Post(std::move(owned));
  });
  // The task cannot destroy the job yet: delivery and Close() both need this thread.
  return Promise(env, *job.release());
}

void Background::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  workEnded_.wait(lock, [&] { return runningOnCpu_ == 0; });
  GuardExitAgainstLibraryCalls();
}

bool Background::IsWorking() {
  const std::lock_guard lock(mutex_);
  return running_ > 0;
}

bool Background::Do(Blocks blocks, const std::function<void()>& work) {
  if (!BeginWork(blocks)) return false;
  work();
  EndWork(blocks);
  return true;
}

bool Background::BeginWork(Blocks blocks) {
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  ++running_;
  if (blocks == Blocks::kOnCpu) ++runningOnCpu_;
  if (blocks == Blocks::kInLibrary) BeginLibraryCall();
  return true;
}

void Background::EndWork(Blocks blocks) {
  const std::lock_guard lock(mutex_);
  --running_;
  if (blocks == Blocks::kOnCpu) --runningOnCpu_;
  if (blocks == Blocks::kInLibrary) EndLibraryCall();
  workEnded_.notify_all();
}

// Statuses go unchecked below: in a worker that is being terminated, nothing can be reported.
void Background::Deliver(napi_env env, napi_value, void* background, void* data) {
  const std::unique_ptr<Message> message(static_cast<Message*>(data));
  if (!env) return;
  const auto receive = [&] { message->Receive(env, *static_cast<Background*>(background)); };
  if (const napi_value thrown = ThrownBy(env, receive)) napi_fatal_exception(env, thrown);
}

void Job::Receive(napi_env env, Background& background) {
  background.Unref(env);
  napi_value result = nullptr;
  if (const napi_value thrown = ThrownBy(env, [&] { result = Result(env); })) {
    napi_reject_deferred(env, deferred_, thrown);
  } else {
    if (!result) napi_get_undefined(env, &result);
    napi_resolve_deferred(env, deferred_, result);
  }
  // A promise that cannot be settled must not then count as an uncaught exception.
  napi_get_and_clear_last_exception(env, &result);
}

}  // namespace cudats
