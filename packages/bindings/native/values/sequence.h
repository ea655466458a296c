#pragma once

#include <span>
#include <string_view>

#include "call/site.h"
#include "call/small_buffer.h"

namespace cudats {

using TextBuffer = SmallBuffer<char, 256>;

// Appends a string as UTF-8, with its terminator.
void AppendText(const Site& site, napi_value value, TextBuffer& out);

// A copy that lasts as long as the process. Equal texts share one.
const char* KeepText(const char* text);

// The text before the first NUL.
napi_value MakeText(napi_env env, std::string_view text);

// The memory of an ArrayBuffer or of a view of one. It is valid only until JavaScript next runs.
std::span<char> BorrowBytes(const Site& site, napi_value value);

napi_value MakeBytes(napi_env env, std::span<const char> bytes);

// Calls `read(site, element)` for each element of an array.
template <typename Reader>
void ForEachElement(const Site& site, napi_value array, Reader read) {
  uint32_t length;
  if (napi_get_array_length(site.env(), array, &length) != napi_ok) {
    site.WrongType("an array", array);
  }
  for (uint32_t i = 0; i < length; ++i) {
    napi_value element;
    Check(site.env(), napi_get_element(site.env(), array, i, &element));
    read(site.Element(i), element);
  }
}

}  // namespace cudats
