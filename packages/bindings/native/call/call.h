#pragma once

#include <tuple>
#include <utility>

#include "call/async_call.h"
#include "call/parameters.h"
#include "instance.h"

namespace cudats {

// One call of a C function of a given shape: from arguments, through the call, to its result.
template <typename... Parameters>
class Call {
 public:
  static napi_value Blocking(napi_env env, napi_callback_info info) {
    Call call;
    call.Take(env, info, false);
    return call.Finish(env, call.Invoke());
  }

  static napi_value Async(napi_env env, napi_callback_info info) {
    struct Pending : AsyncCall {
      int32_t Invoke() override { return call.Invoke(); }
      napi_value Finish(napi_env env, int32_t status) override { return call.Finish(env, status); }
      Call call;
    };
    auto pending = std::make_unique<Pending>();
    pending->call.Take(env, info, true);
    const Binding& binding = pending->call.binding_;
    return AsyncCall::Start(env, binding, std::move(pending));
  }

 private:
  static constexpr size_t kArguments = (size_t{0} + ... + Parameters::kIsArgument);
  static constexpr size_t kOutputs = (size_t{0} + ... + Parameters::kIsOutput);

  // Calls `visit(parameter, site)` for each parameter in turn.
  template <typename Visitor>
  void ForEach(napi_env env, Visitor visit) {
    const Function& function = *binding_.function;
    std::apply(
        [&](auto&... each) {
          [[maybe_unused]] const char* const* name = function.parameters;
          (visit(each, Site(env, function.name, *name++)), ...);
        },
        parameters_);
  }

  void Take(napi_env env, napi_callback_info info, bool offThread) {
    napi_value arguments[kArguments + 1];
    size_t count = kArguments;
    void* data;
    Check(env, napi_get_cb_info(env, info, &count, arguments, nullptr, &data));
    binding_ = *static_cast<const Binding*>(data);
    if (count != kArguments) WrongArgumentCount(env, binding_.function->name, kArguments, count);

    const napi_value* next = arguments;
    ForEach(env, [&](auto& parameter, const Site& site) {
      if (parameter.kIsArgument) parameter.Take(site, *next++);
    });
    ForEach(env, [&](auto& parameter, const Site& site) {
      parameter.Settle(site, parameters_, offThread);
    });
  }

  int32_t Invoke() {
    return std::apply(
        [&](auto&... each) {
          int32_t status = 0;
          if (((status = each.Prepare(binding_, parameters_)) || ...)) return status;
          using Pointer = int32_t (*)(decltype(each.Pass())...);
          return reinterpret_cast<Pointer>(binding_.address)(each.Pass()...);
        },
        parameters_);
  }

  napi_value Finish(napi_env env, int32_t status) {
    void* orphan = nullptr;
    ForEach(env, [&](auto& parameter, const Site& site) {
      parameter.Finish(site, status == 0);
      if (parameter.Orphan()) orphan = parameter.Orphan();
    });
    const int32_t notReady = binding_.function->notReady;
    if (status != 0 && status != notReady) {
      Instance::Of(env).ThrowStatus(binding_.library->name, binding_.function->name, status,
                                    orphan);
      return nullptr;
    }
    if (notReady) return Napi::Boolean::New(env, status == 0);

    napi_value result = nullptr;
    if (kOutputs > 1) Check(env, napi_create_object(env, &result));
    ForEach(env, [&]<typename P>(P& parameter, const Site& site) {
      if constexpr (P::kIsOutput && kOutputs == 1) {
        result = parameter.Result(env);
      } else if constexpr (P::kIsOutput) {
        Check(env, napi_set_named_property(env, result, site.name(), parameter.Result(env)));
      }
    });
    return result;
  }

  // A copy, because a call on another thread can outlive the environment that bound it.
  Binding binding_;
  std::tuple<Parameters...> parameters_;
};

}  // namespace cudats
