#pragma once

#include <node_api.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "background/background.h"
#include "call/function.h"
#include "call/shortcut.h"
#include "driver.h"
#include "support/event_watcher.h"

namespace cudats {

// The addon's state in one environment: the main thread's, or a worker's.
class Instance {
 public:
  static void Install(napi_env env);
  static Instance& Of(napi_env env) {
    void* data;
    Check(env, napi_get_instance_data(env, &data));
    return *static_cast<Instance*>(data);
  }

  void SetErrorFactory(napi_value factory);
  // Leaves the CudaError for a failing status pending in JavaScript.
  void ThrowStatus(const char* library, const char* call, int32_t status, int32_t detail = 0,
                   napi_value outputs = nullptr);

  void Open(const Library& library, const std::string& path);
  // Null if the opened library lacks the function.
  const Binding* Bind(const Library& library, const Function& function);
  // Its number, or -1 if the function can have none.
  int32_t AddShortcut(const Binding& binding);
  const Shortcut& shortcut(uint32_t number) const { return *shortcuts_.at(number); }
  void SetExchange(Exchange* exchange) { exchange_ = exchange; }
  Exchange& exchange() const { return *exchange_; }

  // Throws unless the driver has been opened.
  const Driver& driver() const;
  Background& background() { return *background_; }
  EventWatcher& watcher();

 private:
  friend class ExitGuard;

  struct Opened {
    void* handle;
    Services services;
  };

  explicit Instance(napi_env env);
  ~Instance();
  void StopThreads();

  napi_env env_;
  napi_ref errorFactory_ = nullptr;
  std::map<const Library*, Opened> opened_;
  std::deque<Binding> bindings_;
  std::vector<std::unique_ptr<Shortcut>> shortcuts_;
  Exchange* exchange_ = nullptr;
  std::optional<Driver> driver_;
  std::shared_ptr<Background> background_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace cudats
