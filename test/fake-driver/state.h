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

struct State {
  void Pump();
  // Notes a violation unless the whole range lies in memory that can be used now.
  bool Touch(const char* by, uintptr_t address, size_t size);

  std::mutex mutex;
  bool initialized = false;
  CUresult faults[kDevices] = {};
  std::vector<CUstream> streams;
  // Freed ones stay, and no address is used twice, so a late use is always noticed.
  std::map<uintptr_t, Allocation> allocations;
  std::map<std::string, std::vector<size_t>> parameterSizes;
  std::map<std::string, Failure> failures;
  std::map<std::string, int> live;
  std::vector<std::string> calls, violations;
  std::vector<Launch> launches;
};

State& state();

}  // namespace fake

struct CUctx_st {
  int device;
};

struct CUstream_st {
  int device;
  bool destroyed = false;
  std::deque<fake::Operation> work;
  fake::Flag gate;
};
