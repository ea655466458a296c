#pragma once

#include <optional>

#include "call/steps.h"

namespace cudats {

// A scalar that a library takes by pointer, such as alpha. A bigint is its address. Anything else
// is on the host, and is refused if the library would take the pointer for a device's.
class HostScalar : public Step {
 public:
  struct Form {
    // Null if JavaScript passes bytes.
    const Type* type;
    // The library sees `size` bytes, of which a buffer may leave all but `leastSize` zero.
    uint32_t size;
    uint32_t leastSize;
    bool isWritten;
    // The parameter that holds its cudaDataType or cublasComputeType_t, if one does.
    Place typedBy;
  };

  struct PointerMode {
    // Not set for a scalar that is always on the host. If there is no getter, it is the mode
    // itself.
    Place handle;
    // The attribute that holds the mode, or -1 if the mode has a getter of its own.
    int32_t attribute;
    // The attribute that holds the scalar's cudaDataType, or -1.
    int32_t typeAttribute;
    // A bit for each mode that means the host.
    uint32_t hostModes;
  };

  constexpr HostScalar(Role role, Place at, Form form, PointerMode mode)
      : Step(role), at_(at), form_(form), mode_(mode) {}
  void Take(Scope, const Site&, napi_value, char*) const override;
  void Settle(Scope, const Site&, napi_value, char*) const override;
  napi_value Result(Scope, const char*) const override;
  // Asks the library, unless an earlier scalar of this call has left the answer in `mode`.
  bool IsOnHost(void* getter, const char* words, std::optional<uint32_t>& mode) const;
  const Form& form() const { return form_; }
  Place at() const { return at_; }
  // It comes as bytes that are only read, after the handle that has its pointer mode.
  bool SuitsFastCall() const {
    return !form_.type && !form_.isWritten && (!mode_.handle || mode_.handle.offset < at_.offset);
  }

 private:
  uint32_t Bit() const { return uint32_t{1} << role.argument; }
  void TakeBytes(Scope scope, const Site& site, napi_value argument, char* slot) const;
  void CheckPrecision(const Site& site, napi_value argument, void* getter, const char* words) const;

  Place at_;
  Form form_;
  PointerMode mode_;
};

}  // namespace cudats
