// The fake is also a Node addon. To make a call fail or to count objects, use the fake driver's.
#include <napi.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "call.h"

namespace {

using namespace fake_math;
using Info = const Napi::CallbackInfo&;

template <typename T>
T ValueOf(const std::string& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

// For math's kernels whose results the host reads. Each writes them to its last argument.
void StandIn(const std::string& kernel, const std::vector<std::string>& arguments) {
  if (arguments.empty()) return;
  std::vector<int> results = TakeInfo(kernel, SIZE_MAX);
  // As if no two triplets had the same place. With a count of 0, cuSPARSE would never be called.
  if (kernel == "count_places") results = {ValueOf<int>(arguments.at(1))};
  int* const to = ValueOf<int*>(arguments.back());
  if (!results.empty() && fake::state().Touch("A kernel", uintptr_t(to), results.size() * 4))
    std::ranges::copy(results, to);
}

Napi::Object ToObject(Napi::Env env, const Record& record) {
  const auto address = [&](const void* at) { return Napi::BigInt::New(env, uint64_t(at)); };
  Napi::Object object = Napi::Object::New(env);
  object["name"] = record.name;
  object["isOnJsThread"] = record.isOnJsThread;
  object["device"] = record.device;
  object["handle"] = double(record.handle);
  if (!record.runs) return object;
  Napi::Array addresses = Napi::Array::New(env);
  for (const Span& span : record.memory) addresses[addresses.Length()] = address(span.start);
  object["addresses"] = addresses;
  object["stream"] = address(record.stream);
  object["workspace"] = address(record.workspace);
  object["runs"] = Napi::Function::New(env, [runs = record.runs](Info info) {
    const std::lock_guard lock(fake::state().mutex);
    fake::state().Pump();
    return Napi::Number::New(info.Env(), *runs);
  });
  return object;
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  isJsThread = true;
  const auto add = [&](const char* name, auto body) {
    exports[name] = Napi::Function::New(env, [body](Info info) {
      const std::lock_guard lock(fake::state().mutex);
      return body(info);
    });
  };
  add("takeCalls", [](Info info) {
    Napi::Array taken = Napi::Array::New(info.Env());
    for (const auto& record : std::exchange(state().records, {}))
      taken[taken.Length()] = ToObject(info.Env(), *record);
    return taken;
  });
  add("hold", [](Info info) { state().held.insert(info[0].ToString()); });
  add("resume", [](Info info) { state().held.erase(info[0].ToString()); });
  add("setInfo", [](Info info) {
    std::deque<int>& values = state().infos[info[0].ToString()] = {};
    const auto given = info[1].As<Napi::Array>();
    for (uint32_t i = 0; i < given.Length(); ++i) values.push_back(given.Get(i).ToNumber());
  });
  add("reset", [](Info) {
    state().held.clear();
    state().infos.clear();
  });
  const std::lock_guard lock(fake::state().mutex);
  fake::state().standIn = StandIn;
  for (const char* kernel : {"count_places", "merge"}) fake::state().threadLimits[kernel] = 1024;
  return exports;
}

}  // namespace

NODE_API_MODULE(fake_math, Initialize)
