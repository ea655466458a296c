#include "call/async_call.h"

#include <exception>

#include "call/call.h"
#include "call/call_thread.h"
#include "instance.h"
#include "library.h"

namespace cudats {
namespace {

class AsyncCall : public Job {
 public:
  AsyncCall(napi_env env, const Call::Arguments& arguments)
      : call_(env, arguments, true), caller_(arguments.binding->caller.Captured()) {
    if (arguments.binding->unloaded) unloaded_ = *arguments.binding->unloaded;
  }

  void Load() noexcept {
    try {
      call_.Load(*unloaded_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void Run() noexcept {
    if (failure_) return;
    try {
      contextStatus_ = caller_.Within([&] { call_.Invoke(); });
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  napi_value Result(napi_env env) override {
    if (failure_) std::rethrow_exception(failure_);
    if (contextStatus_ == 0) return call_.Finish();
    Instance::Of(env).ThrowStatus(Driver::kLibrary.data(), "cuCtxSetCurrent", contextStatus_);
    return nullptr;
  }

  Call call_;
  const CallerContext caller_;
  std::optional<LibraryFiles> unloaded_;
  int32_t contextStatus_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

napi_value CallAsync(napi_env env, napi_callback_info info) {
  const Call::Arguments arguments(env, info);
  auto call = std::make_unique<AsyncCall>(env, arguments);
  AsyncCall& job = *call;
  const Binding& binding = *arguments.binding;
  Blocks blocks = binding.function->blocks == Blocks::kOnCpu ? Blocks::kOnCpu : Blocks::kOnGpu;
  if (blocks == Blocks::kOnGpu && binding.library->isLarge) blocks = Blocks::kInLibrary;
  // Exit has to wait for a library that is loading, but not for a call that may never return.
  std::function<void()> load;
  if (binding.unloaded) load = [&job] { job.Load(); };
  return binding.background->Run(
      env, std::move(call), blocks, [&job] { job.Run(); }, std::move(load),
      CallThreadOf(env, info));
}

}  // namespace cudats
