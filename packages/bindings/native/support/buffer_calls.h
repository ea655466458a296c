#pragma once

#include <napi.h>

#include <initializer_list>
#include <utility>

#include "values/site.h"

namespace cudats {

// An object of functions that find their operands in `buffer`, and get `state` as their data.
// The buffer owns the state, and each function keeps the buffer alive.
template <typename State>
Napi::Object MakeBufferCalls(Napi::Object buffer, State* state,
                             std::initializer_list<std::pair<const char*, napi_callback>> calls) {
  const Napi::Env env = buffer.Env();
  buffer.AddFinalizer([](Napi::Env, State* unused) { delete unused; }, state);
  auto result = Napi::Object::New(env);
  for (const auto& [name, body] : calls) {
    napi_value created;
    Check(env, napi_create_function(env, name, NAPI_AUTO_LENGTH, body, state, &created));
    Napi::Function function(env, created);
    function.DefineProperty(Napi::PropertyDescriptor::Value("buffer", buffer));
    result[name] = function;
  }
  return result;
}

}  // namespace cudats
