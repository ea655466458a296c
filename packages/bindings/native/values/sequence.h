#pragma once

#include <span>
#include <string_view>

#include "values/site.h"

namespace cudats {

// The most elements that an array may have, so that an absurd length fails at once.
constexpr size_t kMaxElements = size_t{1} << 24;

// The length of a string in UTF-8.
size_t TextLength(const Site& site, napi_value value);
// Writes those bytes and a terminator.
void CopyText(const Site& site, napi_value value, size_t length, char* out);
std::string ReadText(const Site& site, napi_value value);

// The text before the first NUL.
napi_value MakeText(napi_env env, std::string_view text);

// The memory of an ArrayBuffer or of a view of one. It is valid only until JavaScript next runs.
std::span<char> BorrowBytes(const Site& site, napi_value value,
                            const char* expected = "a typed array, a DataView or an ArrayBuffer");
// The same, but empty where that would throw.
std::span<char> BorrowBytesIfAny(napi_env env, napi_value value);

napi_value MakeBytes(napi_env env, std::span<const char> bytes);

// The length of an array or of a typed array.
uint32_t ArrayLength(const Site& site, napi_value array);

// The same, where a typed array will not do.
uint32_t PlainArrayLength(const Site& site, napi_value array, const char* expected = "an array");

inline napi_value ElementAt(napi_env env, napi_value array, uint32_t index) {
  napi_value element;
  Check(env, napi_get_element(env, array, index, &element));
  return element;
}

// An array of `make(0)`, `make(1)` and so on.
template <typename Maker>
napi_value MakeArray(napi_env env, size_t length, Maker make) {
  napi_value array;
  Check(env, napi_create_array(env, &array));
  for (size_t i = 0; i < length; ++i) Check(env, napi_set_element(env, array, i, make(i)));
  return array;
}

}  // namespace cudats
