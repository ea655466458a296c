#include "instance.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "background/library_calls.h"
#include "ownership/cleanup_thread.h"
#include "ownership/communicators.h"
#include "profiler/recording.h"
#include "system/libraries.h"
#include "system/threads.h"
#include "values/sequence.h"

namespace cudats {

Instance::Instance(napi_env env)
    : env_(env),
      background_(std::make_shared<Background>(env)),
      resources_(OwnedResources::Create(!system::IsMainThread(env))),
      exitHook_(std::in_place, env, [this] {
        StopThreads();
        if (resources_->isWorker()) return;
        StopCleanup();
        WaitForLibraryCallsAtExit();
      }) {}

Instance::~Instance() { background_->DeleteAllReferences(env_); }

void Instance::Install(napi_env env) {
  auto* instance = new Instance(env);
  const auto destroy = [](napi_env, void* data, void*) { delete static_cast<Instance*>(data); };
  Check(env, napi_set_instance_data(env, instance, destroy, nullptr));
  // Hooks run last in, first out, so this one runs while Background's thread-safe function still
  // exists.
  const auto cleanUp = [](void* data) { static_cast<Instance*>(data)->End(); };
  Check(env, napi_add_env_cleanup_hook(env, cleanUp, instance));
}

void Instance::StopThreads() {
  watcher_.reset();
  background_->Close();
}

void Instance::End() {
  StopThreads();
  exitHook_.reset();
  if (!resources_->isWorker()) return;
  if (cupti_) Recording::EndWithWorker(this);
  if (nvml_) FreeEventSetsAfterWorker(nvml_, *resources_, background_);
  if (!driver_) return;
  if (mayOwnCommunicators_) AbortCommunicatorsAfterWorker(driver_->library, objects_, background_);
  ReleaseAfterWorker(driver_->library, resources_, background_);
}

void Instance::SetErrorFactory(napi_value factory) {
  if (!errorFactory_) errorFactory_ = background_->CreateReference(env_, factory, 1);
}

void Instance::ThrowStatus(const char* library, const char* call, int32_t status, int32_t detail,
                           napi_value outputs) {
  const napi_value arguments[] = {MakeText(env_, library), MakeText(env_, call),
                                  MakeScalar(env_, kInt32, &status),
                                  MakeScalar(env_, kInt32, &detail), outputs};
  napi_value factory, error;
  Check(env_, napi_get_reference_value(env_, errorFactory_, &factory));
  Check(env_, napi_call_function(env_, factory, factory, std::size(arguments) - !outputs, arguments,
                                 &error));
  Check(env_, napi_throw(env_, error));
}

void Instance::Open(const Library& library, const LibraryFiles& files) {
  void* handle = files.Open();
  if (library.name == Driver::kLibrary) driver_ = Driver(handle);
  if (library.name == Cupti::kLibrary) cupti_ = Cupti(handle);
  if (library.name == std::string_view("nvml")) nvml_ = handle;
  if (library.name == std::string_view("nvrtc")) system::DisableSignalCalls(handle);
  std::array<void*, sizeof(Services) / sizeof(void*)> services;
  std::ranges::transform(library.services, services.begin(),
                         [&](const char* symbols) { return FindSymbol(handle, symbols); });
  opened_[&library] = {handle, std::bit_cast<Services>(services)};
}

Binding Instance::Unresolved(const Library& library, const Function& function, bool isOwned) {
  static constexpr Services kNoServices{};
  CallerContext caller;
  if (library.usesContext && driver_) {
    caller = {driver_->cuCtxGetCurrent, driver_->cuCtxSetCurrent,
              driver_->cuThreadExchangeStreamCaptureMode};
  }
  const Lifetime::Action action = function.lifetime.action;
  const bool isListed = action == Lifetime::kDestroys || (action == Lifetime::kMakes && isOwned);
  mayOwnCommunicators_ |= isOwned && library.objectKind == Owned::kCommunicator;
  return {&library,
          &function,
          caller,
          &kNoServices,
          background_.get(),
          FindTracking(function.name, isOwned, *resources_),
          resources_.get(),
          isListed && objects_->isWorker() ? objects_.get() : nullptr};
}

const Binding* Instance::Bind(const Library& library, const Function& function, bool isOwned) {
  const auto& [handle, services] = opened_.at(&library);
  Binding binding = Unresolved(library, function, isOwned);
  binding.services = &services;
  return binding.Resolve(handle) ? &bindings_.emplace_back(binding) : nullptr;
}

const Binding* Instance::BindUnloaded(const Library& library, const Function& function,
                                      bool isOwned, LibraryFiles files) {
  if (*function.pointerModeSymbols) return nullptr;
  Binding& binding = bindings_.emplace_back(Unresolved(library, function, isOwned));
  binding.unloaded = &unloaded_.emplace_back(std::move(files));
  return &binding;
}

void Instance::ListObjectsIn(std::shared_ptr<OwnedResources> resources) {
  if (resources == objects_) return;
  objects_ = std::move(resources);
  objects_->SetGuest(background_);
}

int32_t Instance::AddFastCall(const Binding& binding) {
  std::optional<FastCall> fastCall = FastCall::For(binding);
  if (!fastCall) return -1;
  fastCalls_.push_back(std::make_unique<FastCall>(std::move(*fastCall)));
  return static_cast<int32_t>(fastCalls_.size() - 1);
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
