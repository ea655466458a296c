#include "call/sequence.h"

#include <cstring>
#include <mutex>
#include <set>

namespace cudats {
namespace {

size_t ElementSize(napi_typedarray_type type) {
  // In the order of napi_typedarray_type. Kinds that came later count as unknown.
  constexpr size_t kSizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
  return static_cast<size_t>(type) < std::size(kSizes) ? kSizes[type] : 0;
}

}  // namespace

void AppendText(const Site& site, napi_value value, TextBuffer& out) {
  size_t length;
  if (napi_get_value_string_utf8(site.env(), value, nullptr, 0, &length) != napi_ok) {
    site.WrongType("a string", value);
  }
  char* text = out.Extend(length + 1);
  Check(site.env(), napi_get_value_string_utf8(site.env(), value, text, length + 1, nullptr));
  if (std::strlen(text) != length) {
    site.ThrowRangeError("must not contain a NUL character, at which C would cut it short");
  }
}

const char* KeepText(const char* text) {
  static std::mutex mutex;
  static auto* const kept = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return kept->emplace(text).first->c_str();
}

napi_value MakeText(napi_env env, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  napi_value value;
  Check(env, napi_create_string_utf8(env, text.data(), text.size(), &value));
  return value;
}

std::span<char> BorrowBytes(const Site& site, napi_value value) {
  const napi_env env = site.env();
  napi_value buffer = value;
  void* data = nullptr;
  size_t length = 0;
  // Node leaves this untouched for a kind of array that it does not know.
  auto type = static_cast<napi_typedarray_type>(napi_biguint64_array + 1);
  if (napi_get_typedarray_info(env, value, &type, &length, &data, &buffer, nullptr) == napi_ok) {
    if (!ElementSize(type)) site.ThrowTypeError("is of an unknown kind: pass a Uint8Array of it");
    length *= ElementSize(type);
  } else if (napi_get_dataview_info(env, value, &length, &data, &buffer, nullptr) != napi_ok &&
             napi_get_arraybuffer_info(env, value, &data, &length) != napi_ok) {
    site.WrongType("a typed array, a DataView or an ArrayBuffer", value);
  }
  bool detached = false;
  Check(env, napi_is_detached_arraybuffer(env, buffer, &detached));
  if (detached) site.ThrowTypeError("is detached: its ArrayBuffer has been transferred");
  return {static_cast<char*>(data), length};
}

napi_value MakeBytes(napi_env env, std::span<const char> bytes) {
  void* data;
  napi_value buffer, array;
  Check(env, napi_create_arraybuffer(env, bytes.size(), &data, &buffer));
  std::copy(bytes.begin(), bytes.end(), static_cast<char*>(data));
  Check(env, napi_create_typedarray(env, napi_uint8_array, bytes.size(), buffer, 0, &array));
  return array;
}

}  // namespace cudats
