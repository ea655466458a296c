#pragma once

#include "types/field.h"

namespace cudats {

// A `void**` with a pointer to each of a kernel's arguments. A list of them is checked against
// the kernel, since the driver reads as many as the kernel has, and as much of each.
class KernelArgumentsField : public Field {
 public:
  // The kernel is at `kernel`, or if that is null at `otherKernel`.
  constexpr KernelArgumentsField(const char* name, Place at, Place kernel, Place otherKernel)
      : Field(name), at_(at), kernel_(kernel), otherKernel_(otherKernel) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;

 private:
  void* KernelIn(const char* record) const;

  Place at_;
  Place kernel_;
  Place otherKernel_;
};

}  // namespace cudats
