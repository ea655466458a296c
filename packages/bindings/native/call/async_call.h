#pragma once

#include <node_api.h>

namespace cudats {

// The body of a function's `.async` form, whose data is its Binding. The call is made on one of
// our threads, in its caller's CUDA context. That is the CallThread in `this`, if there is one.
napi_value CallAsync(napi_env env, napi_callback_info info);

}  // namespace cudats
