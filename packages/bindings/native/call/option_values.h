#pragma once

#include "call/steps.h"

namespace cudats {

// The values of JIT options, most of which are numbers in a pointer's place. What the driver
// writes, to them and to the logs among them, is copied back to the caller's array and buffers.
class OptionValues : public Step {
 public:
  struct Option {
    uint32_t key;
    enum : uint8_t { kNumber, kFloat, kAddress, kLog } kind;
    // The options that have to come with it. For a log, the one that states its size.
    std::span<const uint32_t> needs;
  };

  constexpr OptionValues(Role role, Place at, Keys keys, std::span<const Option> options)
      : Step(role), at_(at), keys_(keys), options_(options) {}
  void Take(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
  Keys keys_;
  std::span<const Option> options_;
};

}  // namespace cudats
