#pragma once

#include <nvml.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

struct nvmlDevice_st {
  unsigned index;
  std::string uuid, name;
  unsigned bus;
  nvmlDevice_t parent = nullptr;
  bool mig = false, pendingMig = false, persistent = false;
  // In percent, or -1 while the driver controls the fan.
  std::vector<int> fans = {};
  unsigned replays = 12;
};

struct nvmlEventSet_st {
  // The system's events are under a null device.
  std::map<nvmlDevice_t, unsigned long long> wanted;
  std::deque<nvmlEventData_t> events;
  int waits = 0;
  // Registered for the system's events.
  bool isSystem = false;
};

// An NVML for tests. With 12.9's header it is driver 575, and with a later one driver 580.
namespace fake_nvml {

// The first three are the GPUs. The fake driver's device 0 is kServer, and its device 1 is
// kSecondPart.
enum Place { kDesktop, kDivided, kServer, kFirstPart, kSecondPart, kPlaces };
constexpr unsigned kGpus = 3;

struct Failure {
  // A function's name, or "*".
  std::string function;
  nvmlReturn_t status;
  // Null for every device.
  nvmlDevice_t device;
};

// What a test can change, and `reset` puts back.
struct Machine {
  nvmlDevice_st devices[kPlaces] = {
      {0,
       "GPU-dddddddd-0000-1111-2222-333333333333",
       "Fake Desktop",
       0xab,
       nullptr,
       false,
       false,
       false,
       {-1, -1}},
      {1, "GPU-eeeeeeee-0000-1111-2222-333333333333", "Fake Divided", 2, nullptr, true, true},
      {2, "GPU-66616b65-0000-0000-0000-000000000000", "Fake Server", 1},
      {0, "MIG-ffffffff-0000-1111-2222-333333333333", "Fake Divided MIG 1g", 2},
      {2, "MIG-66616b65-0100-0000-0000-000000000000", "Fake Divided MIG 3g", 2}};
  std::vector<Failure> failures;
  std::map<unsigned, nvmlReturn_t> fieldFailures;
  // Calls of these functions do not return.
  std::set<std::string> held;
  // Unsigned readings are then all ones.
  bool unavailable = false;
  // NVML's version, if it is not to be the header's.
  std::string version;
  nvmlReturn_t migActivation = NVML_SUCCESS;
  // The bus of the GPU that a thread was last bound to, and that thread.
  unsigned boundBus = 0;
  int boundThread = 0;
};

struct State : Machine {
  State() { Reset(); }
  void Reset();

  std::mutex mutex;
  std::condition_variable changed;
  bool initialized = false, hasRegisteredSystem = false;
  std::set<nvmlEventSet_t> sets;
  std::vector<std::string> calls, violations;
};

State& state();

inline bool Is(nvmlDevice_t device, Place place) { return device == &state().devices[place]; }

template <typename T>
T Unsigned(T value) {
  return state().unavailable ? T(NVML_VALUE_NOT_AVAILABLE) : value;
}

// What a function is for. It calls another MIG device invalid, and is unsupported on another GPU.
enum class For { kAny, kGpus, kServer, kDesktop, kParts };

// Records a call, holds the lock for it, and decides whether it fails.
struct Call {
  Call(const char* function, nvmlDevice_t device, For devices);

  std::unique_lock<std::mutex> lock;
  nvmlReturn_t status = NVML_SUCCESS;
};

nvmlReturn_t CopyText(const std::string& text, char* into, unsigned room);

template <typename T>
nvmlReturn_t CopyList(const std::vector<T>& list, unsigned* count, T* into) {
  const bool fits = list.size() <= *count;
  *count = list.size();
  if (fits) std::copy(list.begin(), list.end(), into);
  return fits ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

}  // namespace fake_nvml

#define ENTER(device, devices)                                     \
  fake_nvml::Call call(__func__, device, fake_nvml::For::devices); \
  if (call.status) return call.status

// Defines a function of `device` that succeeds unless its statements return.
#define ON(devices, name, parameters, ...)                    \
  nvmlReturn_t name(nvmlDevice_t device, UNWRAP parameters) { \
    ENTER(device, devices);                                   \
    __VA_ARGS__;                                              \
    return NVML_SUCCESS;                                      \
  }
#define UNWRAP(...) __VA_ARGS__

#define REQUIRE(condition) \
  if (!(condition)) return NVML_ERROR_INVALID_ARGUMENT

// Defines a function that gives one number, or one text.
#define NUMBER(devices, name, value) \
  ON(devices, name, (unsigned* out), *out = Unsigned<unsigned>(value))
#define TEXT(devices, name, value) \
  ON(devices, name, (char* out, unsigned room), return CopyText(value, out, room))
