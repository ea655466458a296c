#pragma once

#include <optional>
#include <vector>

#include "call/function.h"
#include "call/host_scalar.h"
#include "types/field.h"

namespace cudats {

// Where JavaScript leaves a call's arguments and finds its result. See src/fast-calls.ts.
struct FastCallBuffer {
  static constexpr size_t kMaxArguments = 16;
  static constexpr size_t kMaxElements = 8;
  static constexpr size_t kMaxResultBytes = 128;

  // What a cell holds. An argument that is an array of numbers has its length instead.
  enum Form : int32_t { kNumber = -1, kBigInt = -2, kNothing = -3, kBoolean = -4, kDeclined = -5 };

  // Bytes have this plus their length.
  static constexpr int32_t kBytes = 256;

  union Cell {
    double number;
    uint64_t word;
  };

  uint32_t fastCall;
  uint32_t argumentCount;
  // A Form, or a count of bytes.
  int32_t resultForm;
  int32_t unused;
  int32_t forms[kMaxArguments];
  Cell result[kMaxResultBytes / sizeof(Cell)];
  Cell arguments[kMaxArguments][kMaxElements];
};

// A fast path for a function that takes only numbers, handles and short arrays or bytes, and
// returns at most one value. It declines unusual or invalid arguments, and the general `Call` then
// converts them or throws.
class FastCall {
 public:
  static std::optional<FastCall> For(const Binding& binding);

  void Run(napi_env env, FastCallBuffer& buffer) const;

 private:
  struct Input {
    uint8_t argument;
    uint8_t word;
    Kind kind;
    bool refusesNull;
    // At most one of these three is set, and none for a plain scalar.
    const ListField::Layout* list;
    // For a pointer to a few bytes, such as an algorithm: how many.
    uint32_t bytes;
    const HostScalar* hostScalar;
  };

  struct Output {
    uint8_t word;
    Kind kind;
    // 0 for a scalar.
    uint32_t bytes;
  };

  explicit FastCall(const Binding& binding) : binding_(binding) {}

  bool AddInput(int argument, const Field& field);
  bool AddOutput(const Field& field);

  Binding binding_;
  std::vector<Input> inputs_;
  std::optional<Output> output_;
};

// Takes an ArrayBuffer that holds a FastCallBuffer, and returns the function that makes the call
// described in it.
napi_value OpenFastCalls(napi_env env, napi_callback_info info);

}  // namespace cudats
