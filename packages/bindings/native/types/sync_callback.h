#pragma once

#include "types/field.h"

// Callbacks that return a value, and so cannot be queued.
namespace cudats {

// A function from a block size to bytes, which the driver calls on the caller's own thread.
class SizeFunctionField : public Field {
 public:
  constexpr SizeFunctionField(const char* name, Place at) : Field(name), at_(at) {}
  void Write(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
};

// A compiler's cancellation callback, which reads an Int32Array in shared memory.
class CancelFlagField : public Field {
 public:
  constexpr CancelFlagField(const char* name, Place at, Place userData)
      : Field(name), at_(at), userData_(userData) {}
  void Write(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
  Place userData_;
};

}  // namespace cudats
