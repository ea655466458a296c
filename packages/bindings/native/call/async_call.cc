#include "call/async_call.h"

#include "instance.h"

namespace cudats {

napi_value AsyncCall::Start(napi_env env, const Binding& binding, std::unique_ptr<AsyncCall> call) {
  Instance& instance = Instance::Of(env);
  if (binding.library->name == Driver::kLibrary) {
    // This fails before cuInit, when no thread has a context.
    const Driver& driver = instance.driver();
    if (driver.cuCtxGetCurrent(&call->context_) == 0) call->setContext_ = driver.cuCtxSetCurrent;
  }
  AsyncCall& job = *call;
  return instance.background().Run(env, std::move(call), binding.function->blocks,
                                   [&job] { job.Run(); });
}

void AsyncCall::Run() noexcept {
  try {
    if (setContext_) status_ = setContext_(context_);
    if (status_ == 0) status_ = Invoke();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

napi_value AsyncCall::Result(napi_env env) {
  if (failure_) std::rethrow_exception(failure_);
  return Finish(env, status_);
}

}  // namespace cudats
