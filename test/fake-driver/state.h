#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

// A libcuda for tests. Device memory is host memory, and a stream's work happens only when it is
// not held. No kernel runs. What the real driver would punish later is noted as a violation.
namespace fake {

constexpr int kDevices = 2;
constexpr size_t kDeviceMemory = size_t{16} << 30;

// Returns false if it cannot happen yet.
using Operation = std::function<bool()>;
using Flag = std::shared_ptr<bool>;

struct Allocation {
  size_t size;
  // -1 for pinned host memory.
  int device;
  bool usable;
  bool managed = false;
  // Its free is queued or over, so the driver no longer knows the address.
  bool freed = false;
  CUmemoryPool pool = nullptr;
  // The count in State::live that it is part of.
  const char* tally = "allocations";
};

struct Launch {
  std::string kernel;
  std::vector<unsigned> grid, block;
  unsigned sharedMemory;
  CUstream stream;
  std::vector<std::string> parameters;
};

struct Failure {
  int after;
  CUresult status;
};

// A process that has started CUDA, as the checkpoint calls see it.
struct Process {
  int state = 0;
  // A lock waits until it is not.
  bool busy = false;
  // The UUIDs of the last restore's pairs, end to end.
  std::string mapping;
};

struct State {
  void Pump();
  // Notes a violation unless the whole range lies in memory that can be used now.
  bool Touch(const char* by, uintptr_t address, size_t size);

  std::mutex mutex;
  bool initialized = false;
  int version = 13020;
  // Each call is then told of on stderr, which can be read after the process has ended.
  bool loud = false;
  CUresult faults[kDevices] = {};
  // What every cuMemHostAlloc fails with. Copies may then use ordinary memory.
  CUresult pinningRefusal = CUDA_SUCCESS;
  std::vector<CUstream> streams;
  // Freed ones stay, and no address is used twice, so a late use is always noticed.
  std::map<uintptr_t, Allocation> allocations;
  std::map<std::string, std::vector<size_t>> parameterSizes;
  // The kernels that take more threads in a block than the usual 512.
  std::map<std::string, int> threadLimits;
  std::map<std::string, Failure> failures;
  std::map<std::string, int> live;
  // What a test has put in place of the usual values.
  std::map<CUdevice_attribute, int> attributes;
  std::vector<std::string> calls, violations;
  std::vector<Launch> launches;
  // Called as each kernel runs, with its name and arguments, for a fake library to stand in for it.
  std::function<void(const std::string&, const std::vector<std::string>&)> standIn;
  std::map<int, Process> processes;
  // What kernels have printed since the last blocking wait.
  std::string output;
  bool hasPrinted = false;
};

State& state();

// Device -1 is the host. Returns 0 if there is no room.
CUdeviceptr Allocate(size_t size, int device, bool usable, const char* tally = nullptr);
// False, with a violation, if it has been freed before.
bool Uncount(CUdeviceptr address);
bool Free(CUdeviceptr address);
// Takes bytes from a device's memory, or with a negative count gives them back.
bool Charge(int device, ptrdiff_t bytes);
// The allocation around an address, or the end of State::allocations.
std::map<uintptr_t, Allocation>::iterator Find(CUdeviceptr address);

}  // namespace fake

struct CUctx_st {
  int device;
};

struct CUstream_st {
  int device;
  bool destroyed = false;
  std::deque<fake::Operation> work;
  fake::Flag gate;
  bool capturing = false;
};

struct CUmemPoolHandle_st {
  // -1 for the host.
  int device;
  cuuint64_t maxSize = 0;
  bool managed = false, shareable = false, imported = false, destroyed = false;
  std::map<CUmemPool_attribute, cuuint64_t> attributes = {};
  bool access[fake::kDevices] = {};
};

struct CUevent_st {
  fake::Flag reached = std::make_shared<bool>(true);
  bool destroyed = false;
  bool interprocess = false;
};
