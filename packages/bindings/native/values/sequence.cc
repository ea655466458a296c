#include "values/sequence.h"

#include <algorithm>
#include <cstring>

namespace cudats {
namespace {

size_t ElementSize(napi_typedarray_type type) {
  // In the order of napi_typedarray_type. Kinds that came later count as unknown.
  constexpr size_t kSizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
  return static_cast<size_t>(type) < std::size(kSizes) ? kSizes[type] : 0;
}

struct Memory {
  enum { kNone, kUnknownKind, kDetached, kPresent } state = kNone;
  std::span<char> bytes{};
};

Memory MemoryOf(napi_env env, napi_value value) {
  napi_value buffer;
  void* data = nullptr;
  size_t length = 0;
  // Node leaves this untouched for a kind of array that it does not know.
  auto type = static_cast<napi_typedarray_type>(napi_biguint64_array + 1);
  if (napi_get_typedarray_info(env, value, &type, &length, &data, &buffer, nullptr) == napi_ok) {
    if (!ElementSize(type)) return {Memory::kUnknownKind};
    length *= ElementSize(type);
  } else if (napi_get_arraybuffer_info(env, value, &data, &length) == napi_ok) {
    // Not sooner: in Bun, a call that fails may still write its outputs.
    buffer = value;
  } else if (napi_get_dataview_info(env, value, &length, &data, &buffer, nullptr) != napi_ok) {
    return {};
  }
  bool detached = false;
  Check(env, napi_is_detached_arraybuffer(env, buffer, &detached));
  if (detached) return {Memory::kDetached};
  return {Memory::kPresent, {static_cast<char*>(data), length}};
}

}  // namespace

size_t TextLength(const Site& site, napi_value value) {
  size_t length;
  if (napi_get_value_string_utf8(site.env(), value, nullptr, 0, &length) != napi_ok) {
    site.WrongType("a string", value);
  }
  return length;
}

void CopyText(const Site& site, napi_value value, size_t length, char* out) {
  Check(site.env(), napi_get_value_string_utf8(site.env(), value, out, length + 1, nullptr));
  if (std::strlen(out) != length) {
    site.ThrowRangeError("must not contain a NUL character, at which C would cut it short");
  }
}

std::string ReadText(const Site& site, napi_value value) {
  std::string text(TextLength(site, value), '\0');
  CopyText(site, value, text.size(), text.data());
  return text;
}

napi_value MakeText(napi_env env, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  napi_value value;
  Check(env, napi_create_string_utf8(env, text.empty() ? "" : text.data(), text.size(), &value));
  return value;
}

std::span<char> BorrowBytes(const Site& site, napi_value value, const char* expected) {
  const Memory memory = MemoryOf(site.env(), value);
  switch (memory.state) {
    case Memory::kNone:
      site.WrongType(expected, value);
    case Memory::kUnknownKind:
      site.ThrowTypeError("is of an unknown kind: pass a Uint8Array of it");
    case Memory::kDetached:
      site.ThrowTypeError("is detached: its ArrayBuffer has been transferred");
    default:
      return memory.bytes;
  }
}

std::span<char> BorrowBytesIfAny(napi_env env, napi_value value) {
  return MemoryOf(env, value).bytes;
}

napi_value MakeBytes(napi_env env, std::span<const char> bytes) {
  void* data;
  napi_value buffer, array;
  Check(env, napi_create_arraybuffer(env, bytes.size(), &data, &buffer));
  std::copy(bytes.begin(), bytes.end(), static_cast<char*>(data));
  Check(env, napi_create_typedarray(env, napi_uint8_array, bytes.size(), buffer, 0, &array));
  return array;
}

uint32_t ArrayLength(const Site& site, napi_value array) {
  const napi_env env = site.env();
  size_t length = 0;
  if (uint32_t count; napi_get_array_length(env, array, &count) == napi_ok) {
    length = count;
  } else if (napi_get_typedarray_info(env, array, nullptr, &length, nullptr, nullptr, nullptr)) {
    site.WrongType("an array", array);
  } else if (length == 0) {
    // It may be empty because it is detached.
    BorrowBytes(site, array);
  }
  if (length > kMaxElements) {
    site.ThrowRangeError("must have at most " + std::to_string(kMaxElements) +
                         " elements, but has " + std::to_string(length));
  }
  return static_cast<uint32_t>(length);
}

uint32_t PlainArrayLength(const Site& site, napi_value array, const char* expected) {
  bool isArray;
  Check(site.env(), napi_is_array(site.env(), array, &isArray));
  if (!isArray) site.WrongType(expected, array);
  return ArrayLength(site, array);
}

}  // namespace cudats
