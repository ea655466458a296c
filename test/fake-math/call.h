#pragma once

#include <library_types.h>

#include <optional>
#include <set>

#include "../fake-driver/call.h"

// The functions of cuBLASLt, cuBLAS, cuFFT, cuSOLVER and cuSPARSE that @cuda-ts/math calls. They
// compute nothing. They share the fake driver's lock, calls, failures, tallies and violations.
namespace fake_math {

// What every function asks for, so that a missing or freed workspace shows.
constexpr size_t kWorkspace = 4096;

struct Span {
  const void* start;
  size_t bytes;
};

// Any handle, plan or descriptor. A handle's value is its place in State::objects, from 1 on.
struct Object {
  std::string tally;
  // -1 for what belongs to no device.
  int device = -1;
  bool destroyed = false;
  CUstream stream = nullptr;
  // Its arguments and attributes, by names of the fake's own.
  std::map<std::string, int64_t> values = {};
  std::vector<Span> memory = {};
};

struct Record {
  std::string name;
  bool isOnJsThread;
  int device;
  // The first object that it took, or 0.
  uintptr_t handle = 0;
  CUstream stream = nullptr;
  const void* workspace = nullptr;
  std::vector<Span> memory = {};
  // For a call that queues work, how often that has run.
  std::shared_ptr<int> runs = nullptr;
};

struct State {
  std::deque<Object> objects;
  std::vector<std::shared_ptr<Record>> records;
  // Calls of these wait until they are taken out.
  std::set<std::string> held;
  // By a part of a function's or a kernel's name, the `info` of its next matrices.
  std::map<std::string, std::deque<int>> infos;
};

State& state();
extern thread_local bool isJsThread;

size_t SizeOf(cudaDataType type);
Span Array(const auto* start, size_t length) { return {start, length * sizeof *start}; }
// A column-major matrix.
Span Matrix(const void* start, int64_t rows, int64_t columns, int64_t leading, size_t size);
// Takes up to `count` values that a test has set for this name.
std::vector<int> TakeInfo(const std::string& name, size_t count);

struct Work {
  std::vector<Span> memory;
  std::optional<const void*> workspace = {};
  // Gets one value for each of `count` matrices.
  int* info = nullptr;
  size_t count = 1;
  // It uses device memory of the handle's, which must therefore outlive it.
  bool needsHandle = true;
};

class Call {
 public:
  Call(const char* name, fake::Needs needs);

  int status() const { return driver_.status(); }
  // Notes a violation unless `isRight`.
  void Expect(bool isRight, const char* otherwise);

  template <typename Handle>
  Object& Create(Handle* handle, const char* tally) {
    ++fake::state().live[tally];
    Object& object = state().objects.emplace_back(tally, hasContext_ ? record_->device : -1);
    *handle = (Handle)state().objects.size();
    return object;
  }
  // Notes a violation if it is destroyed, of another kind, or of another device.
  Object& Use(auto handle, const char* tally) { return Find((uintptr_t)handle, tally); }
  void Destroy(auto handle, const char* tally) {
    Use(handle, tally).destroyed = true;
    --fake::state().live[tally];
  }
  // Checks the memory when the stream, or a graph that captures it, gets there.
  void Queue(const Object& handle, CUstream stream, Work work);

 private:
  Object& Find(uintptr_t handle, const char* tally);

  const std::shared_ptr<Record> record_;
  const bool hasContext_;
  fake::Call driver_;
};

}  // namespace fake_math

// Each file says what `Status` is. Success is 0 in every library.
#define BEGIN(needs)                                  \
  fake_math::Call call(__func__, fake::Needs::needs); \
  if (call.status()) return Status(call.status())
