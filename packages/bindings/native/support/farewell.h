#pragma once

#include "background/reference.h"
#include "instance.h"
#include "values/site.h"

namespace cudats {

// A JavaScript function to call once, when foreign code has let go of something. Any thread may
// say so, even after the function's environment has gone; nothing is called then.
class Farewell : public Message {
 public:
  Farewell(const Site& site, napi_value function)
      : function_(site.env(), Instance::Of(site.env()).background(), Checked(site, function)) {}

  static void Send(void* farewell) {
    std::unique_ptr<Farewell> message(static_cast<Farewell*>(farewell));
    // The message may hold the last claim on its own channel.
    const auto background = message->function_.background().shared_from_this();
    background->Post(std::move(message));
  }

  // Calls it before returning, if `env` is the function's own.
  static void SendFrom(napi_env env, void* farewell) {
    auto* const self = static_cast<Farewell*>(farewell);
    Background& background = self->function_.background();
    if (&background != &Instance::Of(env).background()) return Send(farewell);
    std::unique_ptr<Farewell>(self)->Receive(env, background);
  }

 private:
  static napi_value Checked(const Site& site, napi_value function) {
    if (TypeOf(site.env(), function) != napi_function) site.WrongType("a function", function);
    return function;
  }

  void Receive(napi_env env, Background&) override {
    const napi_value function = function_.Value(env);
    Check(env, napi_call_function(env, function, function, 0, nullptr, nullptr));
  }

  Reference function_;
};

}  // namespace cudats
