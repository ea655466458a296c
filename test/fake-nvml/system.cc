// Versions, and the ways to a device.
#include <cstdio>

#include "state.h"

using namespace fake_nvml;

static const std::string kDriver = NVML_API_VERSION == 12 ? "575.51.03" : "580.95.05";

static nvmlReturn_t Find(nvmlDevice_t* found, auto matches) {
  for (nvmlDevice_st& device : state().devices) {
    *found = &device;
    if (matches(device)) return NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

const char* nvmlErrorString(nvmlReturn_t) { return "said by the fake NVML"; }

nvmlReturn_t nvmlInit() {
  ENTER(nullptr, kAny);
  state().initialized = true;
  return NVML_SUCCESS;
}

#define SYSTEM(name, parameters, ...) \
  nvmlReturn_t name parameters {      \
    ENTER(nullptr, kAny);             \
    __VA_ARGS__;                      \
    return NVML_SUCCESS;              \
  }

// clang-format off
SYSTEM(nvmlSystemGetDriverVersion, (char* out, unsigned room), return CopyText(kDriver, out, room))
SYSTEM(nvmlSystemGetNVMLVersion, (char* out, unsigned room),
       return CopyText(state().version.empty() ? NVML_API_VERSION_STR "." + kDriver : state().version, out, room))
SYSTEM(nvmlSystemGetDriverBranch, (nvmlSystemDriverBranchInfo_t* out, unsigned room),
       return CopyText("r" + kDriver.substr(0, 3) + "_00", out->branch, room))
SYSTEM(nvmlSystemGetCudaDriverVersion_v2, (int* out), *out = NVML_API_VERSION == 12 ? 12090 : 13000)
SYSTEM(nvmlSystemGetCudaDriverVersion, (int* out), *out = 12080)
SYSTEM(nvmlDeviceGetCount, (unsigned* out), *out = kGpus)
SYSTEM(nvmlDeviceGetHandleByUUID, (const char* uuid, nvmlDevice_t* out),
       return Find(out, [&](auto& each) { return each.uuid == uuid; }))
SYSTEM(nvmlSystemGetProcessName, (unsigned pid, char* out, unsigned room),
       if (pid > 101) return NVML_ERROR_NOT_FOUND;
       return CopyText(pid == 100 ? "/usr/bin/trainer" : "viewer\x1b[2J", out, room))
SYSTEM(nvmlSystemGetTopologyGpuSet, (unsigned cpu, unsigned* count, nvmlDevice_t* out),
       const nvmlDevice_t near = &state().devices[cpu < 2 ? kServer : kDesktop];
       if (*count > 0) *out = near;
       *count = 1)

ON(kAny, nvmlDeviceIsMigDeviceHandle, (unsigned* out), *out = device->parent != nullptr)
ON(kParts, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, (nvmlDevice_t* out), *out = device->parent)
ON(kAny, nvmlDeviceGetIndex, (unsigned* out), *out = device->index)
ON(kGpus, nvmlDeviceGetMaxMigDeviceCount, (unsigned* out), *out = 7)
// An empty slot can be called missing, or invalid.
ON(kGpus, nvmlDeviceGetMigDeviceHandleByIndex, (unsigned index, nvmlDevice_t* out),
   REQUIRE(index < 4);
   return Find(out, [&](auto& each) { return each.parent == device && each.index == index; }))
TEXT(kAny, nvmlDeviceGetUUID, device->uuid)
TEXT(kAny, nvmlDeviceGetName, device->name)
// clang-format on

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* out) {
  REQUIRE(index < kGpus);
  ENTER(&state().devices[index], kAny);
  *out = &state().devices[index];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* address, nvmlDevice_t* out) {
  ENTER(nullptr, kAny);
  unsigned domain, bus;
  REQUIRE(std::sscanf(address, "%x:%x:00.0", &domain, &bus) == 2);
  return Find(out, [&](auto& each) { return domain == 0 && each.bus == bus; });
}
