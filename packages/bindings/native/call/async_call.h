#pragma once

#include <exception>
#include <memory>

#include "background/background.h"
#include "call/function.h"
#include "driver.h"

namespace cudats {

// A call that is made on one of our threads, in its caller's CUDA context.
class AsyncCall : public Job {
 public:
  // Returns the promise of the call's result.
  static napi_value Start(napi_env env, const Binding& binding, std::unique_ptr<AsyncCall> call);

 protected:
  virtual int32_t Invoke() = 0;
  virtual napi_value Finish(napi_env env, int32_t status) = 0;

 private:
  void Run() noexcept;
  napi_value Result(napi_env env) override;

  abi::cuCtxSetCurrent setContext_ = nullptr;
  void* context_ = nullptr;
  int32_t status_ = 0;
  std::exception_ptr failure_;
};

}  // namespace cudats
