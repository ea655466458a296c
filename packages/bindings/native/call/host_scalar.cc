#include "call/host_scalar.h"

#include <algorithm>

#include "call/host_memory.h"
#include "values/sequence.h"

namespace cudats {
namespace {

std::optional<uint32_t> AttributeOf(void* getter, Word descriptor, int32_t attribute) {
  using Getter = int32_t (*)(Word, int32_t, uint32_t*, size_t, size_t*);
  uint32_t value = 0;
  size_t written;
  const auto get = reinterpret_cast<Getter>(getter);
  if (get(descriptor, attribute, &value, sizeof value, &written) != 0) return std::nullopt;
  return value;
}

// Of a cudaDataType, or of a cublasComputeType_t, whose values start at 64. Empty if not known.
std::string_view PrecisionOf(uint32_t type) {
  const auto isAmong = [&](std::initializer_list<uint32_t> types) {
    return std::ranges::find(types, type) != types.end();
  };
  if (isAmong({0, 4, 68, 69, 74, 75, 77, 78})) return "float32";
  if (isAmong({1, 5, 70, 71, 79})) return "float64";
  if (isAmong({2, 6, 64, 65})) return "float16";
  if (isAmong({14, 15})) return "bfloat16";
  return isAmong({10, 11, 72, 73}) ? "int32" : "";
}

}  // namespace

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

void HostScalar::Settle(Scope scope, const Site& site, napi_value argument, char* words) const {
  if (!(scope.context.hostScalars & Bit())) return;
  std::optional<uint32_t> mode;
  if (!IsOnHost(scope.context.pointerModeGetter, words, mode)) {
    site.ThrowTypeError("must be a device address, since the pointer mode is not the host's");
  }
  CheckPrecision(site, argument, scope.context.pointerModeGetter, words);
}

// A float's bits would be read as another number. Other kinds of array stand for bare bytes.
void HostScalar::CheckPrecision(const Site& site, napi_value argument, void* getter,
                                const char* words) const {
  if (!form_.typedBy && mode_.typeAttribute < 0) return;
  napi_typedarray_type kind;
  if (napi_get_typedarray_info(site.env(), argument, &kind, nullptr, nullptr, nullptr, nullptr) ||
      (kind != napi_float32_array && kind != napi_float64_array)) {
    return;
  }
  const std::optional<uint32_t> type =
      form_.typedBy ? static_cast<uint32_t>(form_.typedBy.Load(words))
                    : AttributeOf(getter, mode_.handle.Load(words), mode_.typeAttribute);
  const std::string wanted(type ? PrecisionOf(*type) : "");
  const std::string given = kind == napi_float32_array ? "float32" : "float64";
  if (!wanted.empty() && wanted != given) {
    site.ThrowTypeError("must hold " + wanted + " for this call's types, but holds " + given);
  }
}

bool HostScalar::IsOnHost(void* getter, const char* words, std::optional<uint32_t>& mode) const {
  using OfHandle = int32_t (*)(Word, uint32_t*);
  if (!mode_.handle) return true;
  if (!mode) {
    const Word handle = mode_.handle.Load(words);
    if (!getter) {
      mode = static_cast<uint32_t>(handle);
    } else if (mode_.attribute >= 0) {
      mode = AttributeOf(getter, handle, mode_.attribute);
    } else if (uint32_t answer = 0; reinterpret_cast<OfHandle>(getter)(handle, &answer) == 0) {
      mode = answer;
    }
    // A handle that cannot be asked fails the call itself, with the library's own status.
    if (!mode) return true;
  }
  return *mode < 32 && (mode_.hostModes >> *mode & 1);
}

napi_value HostScalar::Result(Scope scope, const char* words) const {
  if (!(scope.context.hostScalars & Bit())) return nullptr;
  return form_.type->Read(scope, at_.LoadPointer(words));
}

}  // namespace cudats
