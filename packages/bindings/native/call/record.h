#pragma once

#include <span>

#include "call/scalar.h"

namespace cudats {

struct Layout;

struct Field {
  const char* name;
  uint32_t offset;
  Kind kind;
  // Set for a nested struct, in which case `kind` means nothing.
  const Layout* nested;
};

// A C struct as data, so that hundreds of structs cost no more code than one.
struct Layout {
  const char* name;
  size_t size;
  size_t alignment;
  std::span<const Field> fields;
};

// Writes the fields that an object has into `out`, which the caller has zeroed.
void ReadRecord(const Site& site, napi_value value, const Layout& layout, char* out);

}  // namespace cudats
