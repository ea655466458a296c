#pragma once

#include "call/steps.h"

namespace cudats {

// An address, or a buffer that holds all that the call will touch. Another thread gets a copy of
// a buffer, since JavaScript could transfer or shrink it meanwhile.
class HostMemory : public Step {
 public:
  // The call touches `rows` rows of `length` bytes, `pitch` apart, from `start` on.
  struct Extent {
    Place length;
    Place start;
    Place rows;
    Place pitch;
  };

  constexpr HostMemory(Role role, Place at, bool isWritten, Extent extent)
      : Step(role), at_(at), isWritten_(isWritten), extent_(extent) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
  bool isWritten_;
  Extent extent_;
};

// Copies `length` staged bytes to a buffer when the call has succeeded.
void CopyBackLater(Scope scope, const Site& site, napi_value buffer, const char* staged,
                   size_t length);

}  // namespace cudats
