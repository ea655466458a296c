#include "call/host_scalar.h"

#include <algorithm>

#include "call/host_memory.h"
#include "values/sequence.h"

namespace cudats {

void HostScalar::Take(Scope scope, const Site& site, napi_value argument, char* words) const {
  const napi_valuetype given = TypeOf(scope.env(), argument);
  if (given == napi_bigint) return ReadScalar(site, argument, kAddress, words + at_.offset);
  char* const slot = scope.Allocate(form_.size, 16);
  if (!form_.type) {
    TakeBytes(scope, site, argument, slot);
  } else if (!form_.isWritten) {
    form_.type->Write(scope, site, argument, slot);
  } else if (given != napi_null) {
    site.WrongType("an address, or null to have the value returned", argument);
  }
  at_.StorePointer(words, slot);
  scope.context.hostScalars |= Bit();
}

void HostScalar::TakeBytes(Scope scope, const Site& site, napi_value argument, char* slot) const {
  const std::span<char> bytes =
      BorrowBytes(site, argument, "a typed array, a DataView, an ArrayBuffer or an address");
  if (bytes.size() < form_.leastSize || bytes.size() > form_.size) {
    const std::string from =
        form_.leastSize < form_.size ? std::to_string(form_.leastSize) + " to " : "";
    site.ThrowRangeError("must hold " + from + Counted(form_.size, "byte") + ", but holds " +
                         std::to_string(bytes.size()));
  }
  std::ranges::copy(bytes, slot);
  if (form_.isWritten) CopyBackLater(scope, site, argument, slot, bytes.size());
}

void HostScalar::Settle(Scope scope, const Site& site, napi_value, char* words) const {
  if (!(scope.context.hostScalars & Bit())) return;
  std::optional<uint32_t> mode;
  if (!IsOnHost(scope.context.pointerModeGetter, words, mode)) {
    site.ThrowTypeError("must be a device address, since the pointer mode is not the host's");
  }
}

bool HostScalar::IsOnHost(void* getter, const char* words, std::optional<uint32_t>& mode) const {
  using OfHandle = int32_t (*)(Word, uint32_t*);
  using OfAttribute = int32_t (*)(Word, int32_t, uint32_t*, size_t, size_t*);
  if (!mode_.handle) return true;
  if (!mode) {
    const Word handle = mode_.handle.Load(words);
    uint32_t answer = 0;
    size_t written;
    const int32_t status = mode_.attribute < 0
                               ? reinterpret_cast<OfHandle>(getter)(handle, &answer)
                               : reinterpret_cast<OfAttribute>(getter)(
                                     handle, mode_.attribute, &answer, sizeof answer, &written);
    // A handle that cannot be asked fails the call itself, with the library's own status.
    if (status != 0) return true;
    mode = answer;
  }
  return *mode < 32 && (mode_.hostModes >> *mode & 1);
}

napi_value HostScalar::Result(Scope scope, const char* words) const {
  if (!(scope.context.hostScalars & Bit())) return nullptr;
  return form_.type->Read(scope, at_.LoadPointer(words));
}

}  // namespace cudats
