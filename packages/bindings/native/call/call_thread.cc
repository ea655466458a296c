#include "call/call_thread.h"

#include "background/thread_pool.h"
#include "values/site.h"

namespace cudats {
namespace {

struct CallThread {
  ~CallThread() { pool->Close(); }

  const std::shared_ptr<ThreadPool> pool =
      std::make_shared<ThreadPool>(1, ThreadPool::Use::kDedicated);
};

ThreadPool* PoolIn(napi_env env, napi_value external) {
  void* thread;
  Check(env, napi_get_value_external(env, external, &thread));
  return static_cast<CallThread*>(thread)->pool.get();
}

}  // namespace

napi_value CreateCallThread(napi_env env, napi_callback_info) {
  auto thread = std::make_unique<CallThread>();
  // This runs when a worker ends, too.
  const auto destroy = [](napi_env, void* data, void*) { delete static_cast<CallThread*>(data); };
  napi_value external;
  Check(env, napi_create_external(env, thread.get(), destroy, nullptr, &external));
  thread.release();
  return external;
}

napi_value CloseCallThread(napi_env env, napi_callback_info info) {
  napi_value thread;
  ReadArguments(env, info, "closeCallThread", 1, &thread);
  PoolIn(env, thread)->Close();
  return nullptr;
}

ThreadPool* CallThreadOf(napi_env env, napi_callback_info info) {
  napi_value self;
  Check(env, napi_get_cb_info(env, info, nullptr, nullptr, &self, nullptr));
  return self && TypeOf(env, self) == napi_external ? PoolIn(env, self) : nullptr;
}

}  // namespace cudats
