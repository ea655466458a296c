#pragma once

#include <napi.h>

// The native services that core needs. Their contracts are in src/support.ts.
namespace cudats {

napi_value CreateLauncher(napi_env env, napi_callback_info info);
napi_value WatchEvent(napi_env env, napi_callback_info info);
napi_value UnwatchEvent(napi_env env, napi_callback_info info);
napi_value CopyToAddress(napi_env env, napi_callback_info info);
napi_value CopyFromAddress(napi_env env, napi_callback_info info);
napi_value Demangle(napi_env env, napi_callback_info info);

}  // namespace cudats
