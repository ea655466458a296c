#pragma once

#include <node_api.h>

// The native side of src/call-thread.ts: a pool of one thread, which JavaScript holds as an
// external. The thread is never reused, since a library may have left state in it.
namespace cudats {

class ThreadPool;

napi_value CreateCallThread(napi_env env, napi_callback_info info);
napi_value CloseCallThread(napi_env env, napi_callback_info info);

// The pool in a call's `this`, or null. Both majors' addons are built from this source, so each can
// use the other's.
ThreadPool* CallThreadOf(napi_env env, napi_callback_info info);

}  // namespace cudats
