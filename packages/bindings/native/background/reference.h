#pragma once

#include "background/background.h"

// References to a JavaScript value or event loop that any thread may release, even after the
// environment has ended.
namespace cudats {

class Reference {
 public:
  Reference(napi_env env, Background& background, napi_value value);
  Reference(const Reference&) = delete;
  ~Reference();

  // Only for the environment that made it.
  napi_value Value(napi_env env) const;
  Background& background() const { return *background_; }

 private:
  std::shared_ptr<Background> background_;
  napi_env env_;
  napi_ref reference_;
};

// Keeps the event loop alive, until what was posted before its destruction has been received.
class KeepAlive {
 public:
  KeepAlive(napi_env env, Background& background);
  KeepAlive(const KeepAlive&) = delete;
  ~KeepAlive();

 private:
  std::shared_ptr<Background> background_;
};

// After a call, for the callbacks that were posted during it: the script may end here.
inline void KeepAliveForCallbacks(napi_env env, Background& background) {
  if (background.TakeUnrefMessageMark()) KeepAlive(env, background);
}

}  // namespace cudats
