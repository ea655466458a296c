#pragma once

#include <napi.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "background/background.h"
#include "call/function.h"
#include "driver.h"
#include "support/event_watcher.h"

namespace cudats {

// The addon's state in one environment: the main thread's, or a worker's.
class Instance {
 public:
  static void Install(napi_env env);
  static Instance& Of(napi_env env);

  void SetErrorFactory(Napi::Function factory);
  // Leaves the CudaError for a failing status pending in JavaScript.
  void ThrowStatus(const char* library, const char* call, int32_t status, void* orphan = nullptr);

  void Open(const Library& library, const std::string& path);
  // Null if this major, or the opened library, lacks the function.
  const Binding* Bind(const Library& library, std::string_view name);

  // Throws unless the driver has been opened.
  const Driver& driver() const;
  Background& background() { return *background_; }
  EventWatcher& watcher();

 private:
  friend class ExitGuard;

  explicit Instance(napi_env env);
  void StopThreads();

  napi_env env_;
  Napi::FunctionReference errorFactory_;
  std::map<const Library*, void*> opened_;
  std::deque<Binding> bindings_;
  std::optional<Driver> driver_;
  std::shared_ptr<Background> background_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace cudats
