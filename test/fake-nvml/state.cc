#include "state.h"

#include <algorithm>
#include <cstring>

namespace fake_nvml {

State& state() {
  static State* const only = new State;
  return *only;
}

void State::Reset() {
  static_cast<Machine&>(*this) = {};
  devices[kFirstPart].parent = devices[kSecondPart].parent = &devices[kDivided];
}

static nvmlReturn_t Suits(nvmlDevice_t device, For devices) {
  if (devices == For::kAny) return NVML_SUCCESS;
  if (devices == For::kParts) return device->parent ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
  if (device->parent) return NVML_ERROR_INVALID_ARGUMENT;
  const bool isMeant = Is(device, devices == For::kServer ? kServer : kDesktop);
  return devices == For::kGpus || isMeant ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

Call::Call(const char* function, nvmlDevice_t device, For devices) : lock(state().mutex) {
  State& all = state();
  const std::string name(function, std::strcspn(function, "_"));
  all.calls.push_back(name);
  all.changed.wait(lock, [&] { return !all.held.contains(name); });
  const auto failure = std::ranges::find_if(all.failures, [&](const Failure& each) {
    return (each.function == name || each.function == function || each.function == "*") &&
           (!each.device || each.device == device);
  });
  if (failure != all.failures.end()) {
    status = failure->status;
  } else if (!all.initialized && name != "nvmlInit") {
    status = NVML_ERROR_UNINITIALIZED;
  } else {
    status = Suits(device, devices);
  }
}

nvmlReturn_t CopyText(const std::string& text, char* into, unsigned room) {
  if (text.size() >= room) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::strcpy(into, text.c_str());
  return NVML_SUCCESS;
}

}  // namespace fake_nvml
