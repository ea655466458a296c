#pragma once

#include <optional>
#include <vector>

#include "call/function.h"
#include "types/field.h"

namespace cudats {

// Where JavaScript leaves a call's arguments and finds its result. See src/shortcuts.ts.
struct Exchange {
  static constexpr size_t kMostArguments = 16;
  static constexpr size_t kMostElements = 8;
  static constexpr size_t kMostResultBytes = 128;

  // What a cell holds. An argument that is an array of numbers has its length instead.
  enum Form : int32_t { kNumber = -1, kBigInt = -2, kNothing = -3, kBoolean = -4, kDeclined = -5 };

  union Cell {
    double number;
    uint64_t word;
  };

  uint32_t shortcut;
  uint32_t argumentCount;
  // A Form, or a count of bytes.
  int32_t resultForm;
  int32_t unused;
  int32_t forms[kMostArguments];
  Cell result[kMostResultBytes / sizeof(Cell)];
  Cell arguments[kMostArguments][kMostElements];
};

// A call of a function that takes only numbers, handles and short arrays, and gives at most one
// value. It declines all that is unusual or wrong, which `Call` then converts or explains.
class Shortcut {
 public:
  static std::optional<Shortcut> For(const Binding& binding);

  void Run(napi_env env, Exchange& exchange) const;

 private:
  struct Input {
    uint8_t argument;
    uint8_t word;
    Kind kind;
    // Null for a scalar.
    const ListField::Layout* list;
  };

  struct Output {
    uint8_t word;
    Kind kind;
    // 0 for a scalar.
    uint32_t bytes;
  };

  explicit Shortcut(const Binding& binding) : binding_(binding) {}

  bool AddInput(int argument, const Field& field);
  bool AddOutput(const Field& field);

  Binding binding_;
  std::vector<Input> inputs_;
  std::optional<Output> output_;
};

// Returns the function that runs the shortcut which the given ArrayBuffer, an Exchange, names.
napi_value OpenExchange(napi_env env, napi_callback_info info);

}  // namespace cudats
