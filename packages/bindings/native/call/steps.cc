#include "call/steps.h"

#include "values/sequence.h"

namespace cudats {

void Passed::Take(Scope scope, const Site& site, napi_value argument, char* words) const {
  field_.Write(scope, site, argument, words);
}

napi_value Passed::Result(Scope scope, const char* words) const {
  return field_.Read(scope, words);
}

void Storage::Settle(Scope scope, const Site& site, napi_value, char* words) const {
  at_.StorePointer(words, type_.Blank(Keyed(scope, key_, words), site));
}

void Constant::Settle(Scope, const Site&, napi_value, char* words) const {
  at_.Store(words, value_);
}

void AttributeSize::Settle(Scope scope, const Site&, napi_value, char* words) const {
  at_.Store(words, type_.StatedSize(Keyed(scope, key_, words), value_.LoadPointer(words)));
}

void Attributes::Settle(Scope scope, const Site& site, napi_value, char* words) const {
  const std::span<const uint32_t> keys = keys_.In(words);
  auto** const values = reinterpret_cast<char**>(scope.Allocate(keys.size() * 8, 8));
  auto* const sizes = reinterpret_cast<size_t*>(scope.Allocate(keys.size() * 8, 8));
  for (size_t i = 0; i < keys.size(); ++i) {
    scope.key = keys[i];
    values[i] = type_.Blank(scope, site.Element(i));
    sizes[i] = type_.StatedSize(scope, values[i]);
  }
  at_.StorePointer(words, values);
  if (sizes_) sizes_.StorePointer(words, sizes);
}

napi_value Attributes::Result(Scope scope, const char* words) const {
  const std::span<const uint32_t> keys = keys_.In(words);
  const char* const* values = at_.LoadPointer<const char*>(words);
  return MakeArray(scope.env(), keys.size(),
                   [&](size_t i) { return type_.Read({scope.context, keys[i]}, values[i]); });
}

}  // namespace cudats
