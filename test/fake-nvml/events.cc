// The system's event sets are ordinary ones here.
#include <chrono>
#include <utility>

#include "state.h"

using namespace fake_nvml;

namespace {

unsigned long long Supported(nvmlDevice_t device) {
  return Is(device, kDesktop) ? nvmlEventTypeXidCriticalError | nvmlEventTypePState
                              : nvmlEventTypeAll;
}

nvmlEventSet_t Plain(nvmlSystemEventSet_t set) { return reinterpret_cast<nvmlEventSet_t>(set); }

// Sets are never deleted, so that a late use is noticed.
bool IsLive(nvmlEventSet_t set) {
  if (!state().sets.contains(set)) state().violations.push_back("A freed event set was used");
  return state().sets.contains(set);
}

nvmlEventSet_t Create() { return *state().sets.insert(new nvmlEventSet_st).first; }

nvmlReturn_t Free(nvmlEventSet_t set) {
  REQUIRE(IsLive(set));
  if (set->waits > 0) state().violations.push_back("An event set was freed under a wait");
  state().sets.erase(set);
  return NVML_SUCCESS;
}

nvmlReturn_t Wait(Call& call, nvmlEventSet_t set, unsigned milliseconds) {
  REQUIRE(IsLive(set));
  if (set->waits++ > 0) state().violations.push_back("An event set had two waits at once");
  const bool hasEvent = state().changed.wait_for(call.lock, std::chrono::milliseconds(milliseconds),
                                                 [&] { return !set->events.empty(); });
  --set->waits;
  return hasEvent ? NVML_SUCCESS : NVML_ERROR_TIMEOUT;
}

}  // namespace

ON(kGpus, nvmlDeviceGetSupportedEventTypes, (unsigned long long* out), *out = Supported(device))

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  ENTER(nullptr, kAny);
  *set = Create();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t set) {
  ENTER(device, kGpus);
  REQUIRE(IsLive(set));
  if (types & ~Supported(device)) return NVML_ERROR_NOT_SUPPORTED;
  set->wanted[device] |= types;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t* event, unsigned milliseconds) {
  ENTER(nullptr, kAny);
  if (const nvmlReturn_t status = Wait(call, set, milliseconds)) return status;
  *event = set->events.front();
  set->events.pop_front();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  ENTER(nullptr, kAny);
  return Free(set);
}

nvmlReturn_t nvmlSystemEventSetCreate(nvmlSystemEventSetCreateRequest_t* request) {
  ENTER(nullptr, kAny);
  request->set = reinterpret_cast<nvmlSystemEventSet_t>(Create());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemRegisterEvents(nvmlSystemRegisterEventRequest_t* request) {
  ENTER(nullptr, kAny);
  REQUIRE(IsLive(Plain(request->set)));
  // As the real one, it takes no second registration.
  if (std::exchange(state().hasRegisteredSystem, true)) return NVML_ERROR_UNKNOWN;
  Plain(request->set)->isSystem = true;
  Plain(request->set)->wanted[nullptr] |= request->eventTypes;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemEventSetWait(nvmlSystemEventSetWaitRequest_t* request) {
  ENTER(nullptr, kAny);
  const nvmlEventSet_t set = Plain(request->set);
  if (const nvmlReturn_t status = Wait(call, set, request->timeoutms)) return status;
  unsigned& count = request->numEvent = 0;
  for (; count < request->dataSize && !set->events.empty(); set->events.pop_front()) {
    request->data[count++] = {set->events[0].eventType, unsigned(set->events[0].eventData)};
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemEventSetFree(nvmlSystemEventSetFreeRequest_t* request) {
  ENTER(nullptr, kAny);
  return Free(Plain(request->set));
}
