#include "instance.h"

#include <set>
#include <stdexcept>

#include "call/scalar.h"
#include "library.h"

namespace cudats {

// process.exit() skips the main environment's cleanup hooks. But exit() destroys the calling
// thread's thread-locals before it runs any library's exit handlers, whenever those were added.
class ExitGuard {
 public:
  ~ExitGuard() {
    for (Instance* instance : instances) instance->StopThreads();
  }
  std::set<Instance*> instances;
};

namespace {
thread_local ExitGuard exitGuard;
}

Instance::Instance(napi_env env) : env_(env), background_(std::make_shared<Background>(env)) {}

void Instance::Install(napi_env env) {
  auto* instance = new Instance(env);
  Napi::Env(env).SetInstanceData(instance);
  exitGuard.instances.insert(instance);
  // Hooks run last in, first out, so this one runs while Background's channel still exists.
  const auto cleanUp = [](void* data) {
    static_cast<Instance*>(data)->StopThreads();
    exitGuard.instances.erase(static_cast<Instance*>(data));
  };
  Check(env, napi_add_env_cleanup_hook(env, cleanUp, instance));
}

Instance& Instance::Of(napi_env env) { return *Napi::Env(env).GetInstanceData<Instance>(); }

void Instance::StopThreads() {
  watcher_.reset();
  background_->Close();
}

void Instance::SetErrorFactory(Napi::Function factory) {
  errorFactory_ = Napi::Persistent(factory);
}

void Instance::ThrowStatus(const char* library, const char* call, int32_t status, void* orphan) {
  const Napi::Env env(env_);
  const napi_value arguments[] = {Napi::String::New(env, library), Napi::String::New(env, call),
                                  MakeScalar(env, kInt32, &status),
                                  orphan ? MakeScalar(env, kAddress, &orphan) : env.Undefined()};
  napi_value error;
  Check(env, napi_call_function(env, env.Undefined(), errorFactory_.Value(), std::size(arguments),
                                arguments, &error));
  Check(env, napi_throw(env, error));
}

void Instance::Open(const Library& library, const std::string& path) {
  void* handle = OpenSharedLibrary(path);
  if (library.name == Driver::kLibrary) driver_ = Driver(handle);
  opened_[&library] = handle;
}

const Binding* Instance::Bind(const Library& library, std::string_view name) {
  const Function* function = FindFunction(library, name);
  if (!function) return nullptr;
  void* handle = opened_.at(&library);
  const Binding binding{&library, function, FindSymbol(handle, function->symbols),
                        FindSymbol(handle, function->sizerSymbols)};
  if (!binding.address || (*function->sizerSymbols && !binding.sizer)) return nullptr;
  return &bindings_.emplace_back(binding);
}

const Driver& Instance::driver() const {
  if (!driver_) throw std::logic_error("The driver has not been opened");
  return *driver_;
}

EventWatcher& Instance::watcher() {
  if (!watcher_) watcher_.emplace(driver(), *background_);
  return *watcher_;
}

}  // namespace cudats
