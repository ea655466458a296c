#include "types/kernel_arguments.h"

#include <algorithm>

#include "types/kernel_parameters.h"
#include "values/sequence.h"

namespace cudats {
namespace {

Run CreateArgument(Scope scope, const Site& site, napi_value value) {
  const napi_valuetype type = TypeOf(scope.env(), value);
  if (type == napi_bigint || type == napi_null) {
    int64_t number;
    bool isSigned = false;
    if (type == napi_bigint) napi_get_value_bigint_int64(scope.env(), value, &number, &isSigned);
    char* const data = scope.Allocate(8, 8);
    ReadScalar(site, value, isSigned ? kInt64 : kAddress, data);
    return {data, 8};
  }
  const std::span<char> bytes = BorrowBytes(
      site, value,
      "a bigint, or a typed array with the argument's bytes such as Float32Array.of(2)");
  char* const data = scope.Allocate(bytes.size(), 16);
  std::copy(bytes.begin(), bytes.end(), data);
  return {data, bytes.size()};
}

}  // namespace

void* KernelArgumentsField::KernelIn(const char* record) const {
  void* const kernel = kernel_.LoadPointer(record);
  return kernel || !otherKernel_ ? kernel : otherKernel_.LoadPointer(record);
}

void KernelArgumentsField::Write(Scope scope, const Site& site, napi_value value,
                                 char* record) const {
  const napi_valuetype type = TypeOf(scope.env(), value);
  if (type == napi_bigint || type == napi_null) {
    return ReadScalar(site, value, kAddress, record + at_.offset);
  }
  // A typed array is refused, since it could mean one argument or many.
  const uint32_t count = PlainArrayLength(site, value, "an array, an address or null");
  const auto sizes = ParameterSizes(scope, KernelIn(record));
  if (sizes && sizes->size() != count) {
    site.ThrowRangeError("must have " + Counted(sizes->size(), "element") +
                         ", one for each of the kernel's parameters, but has " +
                         std::to_string(count));
  }
  auto** const pointers = reinterpret_cast<char**>(scope.Allocate(count * 8, 8));
  for (uint32_t i = 0; i < count; ++i) {
    const Site at = site.Element(i);
    const Run argument = CreateArgument(scope, at, ElementAt(scope.env(), value, i));
    if (sizes && (*sizes)[i] != argument.count) {
      at.ThrowRangeError("must have " + Counted((*sizes)[i], "byte") +
                         ", as the kernel's parameter does, but has " +
                         std::to_string(argument.count));
    }
    pointers[i] = argument.data;
  }
  if (count > 0) at_.StorePointer(record, pointers);
}

napi_value KernelArgumentsField::Read(Scope scope, const char* record) const {
  const char* const* pointers = at_.LoadPointer<const char*>(record);
  const auto sizes = pointers ? ParameterSizes(scope, KernelIn(record)) : std::nullopt;
  if (!sizes) return MakeScalar(scope.env(), kAddress, &pointers);
  return MakeArray(scope.env(), sizes->size(),
                   [&](size_t i) { return MakeBytes(scope.env(), {pointers[i], (*sizes)[i]}); });
}

}  // namespace cudats
