#pragma once

#include "types/place.h"
#include "types/type.h"

namespace cudats {

// A field of a struct, or a parameter. Unlike a type, it can see its siblings in `record`.
class Field {
 public:
  explicit constexpr Field(const char* name) : name(name) {}

  virtual void Write(Scope scope, const Site& site, napi_value value, char* record) const = 0;
  // One that is never read gives undefined.
  virtual napi_value Read(Scope scope, const char* record) const;
  // Whether leaving it zero would have the library read what is not there.
  virtual bool IsRequired(const char* /*record*/) const { return false; }

  const char* const name;
};

// The scope for what lies under a field whose unions are selected by the sibling at `key`.
inline Scope Keyed(Scope scope, Place key, const char* record) {
  if (key) scope.key = static_cast<uint32_t>(key.Load(record));
  return scope;
}

class PlainField : public Field {
 public:
  constexpr PlainField(const char* name, uint32_t offset, const Type& type, Place key,
                       bool required)
      : Field(name), offset_(offset), type_(type), key_(key), required_(required) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  bool IsRequired(const char*) const override { return required_; }
  uint32_t offset() const { return offset_; }
  const Type& type() const { return type_; }

 private:
  uint32_t offset_;
  const Type& type_;
  Place key_;
  bool required_;
};

// An array whose length is in a sibling.
class ListField : public Field {
 public:
  // Whether its length sets the count, has to agree with it, or comes from the library.
  enum Use : uint8_t { kCounts, kMatches, kOutput };

  struct Layout {
    Use use;
    Place at;
    Place count;
    Place key;
    // Not 0 if the elements lie in the struct itself.
    uint32_t capacity;
    // For one that has to agree: the sibling that sets the count, and how much shorter it is.
    const char* counter;
    uint32_t shorterBy;
    bool optional;
  };

  constexpr ListField(const char* name, const Type& element, Layout layout)
      : Field(name), element_(element), layout_(layout) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  bool IsRequired(const char*) const override;
  const Type& element() const { return element_; }
  const Layout& layout() const { return layout_; }

 private:
  void CheckLength(const Site& site, size_t length, const char* record) const;

  const Type& element_;
  Layout layout_;
};

}  // namespace cudats
