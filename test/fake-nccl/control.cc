#include <napi.h>

#include "comm.h"

namespace {

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  const auto addSetter = [&](const char* name, std::atomic<int>* setting) {
    exports[name] = Napi::Function::New(env, [setting](const Napi::CallbackInfo& info) {
      *setting = info[0].ToNumber().Int32Value();
    });
  };
  addSetter("setVersion", &fake_nccl::settings().version);
  addSetter("setAsyncError", &fake_nccl::settings().asyncError);
  addSetter("refuseNextCall", &fake_nccl::settings().refusal);
  return exports;
}

}  // namespace

NODE_API_MODULE(fake_nccl, Init)
