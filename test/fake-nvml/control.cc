// The fake NVML is also a Node addon, through which a test steers and inspects it. A device is
// named by its Place.
#include <napi.h>

#include <algorithm>
#include <utility>

#include "state.h"

namespace {

using fake_nvml::state;
using Info = const Napi::CallbackInfo&;

unsigned Number(Napi::Value value) { return value.ToNumber().Uint32Value(); }

nvmlDevice_t DeviceAt(Napi::Value place) {
  return place.IsNumber() ? &state().devices[Number(place)] : nullptr;
}

Napi::Value Take(Napi::Env env, std::vector<std::string>& lines) {
  Napi::Array taken = Napi::Array::New(env);
  for (const std::string& line : std::exchange(lines, {})) taken[taken.Length()] = line;
  return taken;
}

// Its arguments are a place or null for the system, a type, data, and two instances' ids.
void Emit(Info info) {
  const auto instance = [&](int i) { return info[i].IsNumber() ? Number(info[i]) : ~0u; };
  const nvmlEventData_t event = {DeviceAt(info[0]), Number(info[1]), Number(info[2]), instance(3),
                                 instance(4)};
  for (const nvmlEventSet_t set : state().sets) {
    if (set->wanted[event.device] & event.eventType) set->events.push_back(event);
  }
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  const auto add = [&](const char* name, auto body) {
    exports[name] = Napi::Function::New(env, [body](Info info) {
      const std::lock_guard lock(state().mutex);
      state().changed.notify_all();
      return body(info);
    });
  };
  add("reset", [](Info) { state().Reset(); });
  add("takeCalls", [](Info info) { return Take(info.Env(), state().calls); });
  add("takeViolations", [](Info info) { return Take(info.Env(), state().violations); });
  // The system's set, once registered, is meant to stay.
  add("liveSets", [](Info info) {
    const auto count = std::ranges::count(state().sets, false, &nvmlEventSet_st::isSystem);
    return Napi::Number::New(info.Env(), count);
  });
  add("emit", Emit);
  add("fail", [](Info info) {
    state().failures.push_back(
        {info[0].ToString(), nvmlReturn_t(Number(info[1])), DeviceAt(info[2])});
  });
  add("failField",
      [](Info info) { state().fieldFailures[Number(info[0])] = nvmlReturn_t(Number(info[1])); });
  add("failMigActivation",
      [](Info info) { state().migActivation = nvmlReturn_t(Number(info[0])); });
  add("hold", [](Info info) { state().held.insert(info[0].ToString()); });
  add("resume", [](Info) { state().held.clear(); });
  add("makeUnavailable", [](Info) { state().unavailable = true; });
  add("setVersion", [](Info info) { state().version = info[0].ToString(); });
  add("setUuid", [](Info info) { DeviceAt(info[0])->uuid = info[1].ToString(); });
  add("binding", [](Info info) {
    Napi::Object binding = Napi::Object::New(info.Env());
    binding["bus"] = state().boundBus;
    binding["thread"] = state().boundThread;
    return binding;
  });
  return exports;
}

}  // namespace

NODE_API_MODULE(fake_nvml, Initialize)
