#pragma once

#include "background/reference.h"
#include "instance.h"
#include "values/site.h"

namespace cudats {

// A JavaScript function to call once, when native code releases something. Any thread may post it.
// If the environment has ended by then, nothing is called.
class ReleaseCallback : public Message {
 public:
  ReleaseCallback(const Site& site, napi_value function)
      : function_(site.env(), Instance::Of(site.env()).background(), Checked(site, function)) {}

  static void Post(void* callback) {
    std::unique_ptr<ReleaseCallback> message(static_cast<ReleaseCallback*>(callback));
    // The message may hold the last reference to the Background that it is posted to.
    const auto background = message->function_.background().shared_from_this();
    background->Post(std::move(message));
  }

  // Calls it before returning, if `env` is the function's own.
  static void CallOrPost(napi_env env, void* callback) {
    auto* const self = static_cast<ReleaseCallback*>(callback);
    Background& background = self->function_.background();
    if (&background != &Instance::Of(env).background()) return Post(callback);
    std::unique_ptr<ReleaseCallback>(self)->Receive(env, background);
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
