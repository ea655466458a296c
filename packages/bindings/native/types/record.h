#pragma once

#include "types/field.h"

namespace cudats {

// A struct or a union, which JavaScript sees as a plain object.
class RecordType : public Type {
 public:
  using Fields = std::span<const Field* const>;

  struct Choice {
    uint32_t key;
    const Field* member;
  };

  // What a field holds unless JavaScript sets it.
  struct Preset {
    Place at;
    uint64_t bits;
  };

  // They are written in this order, so that each finds the siblings that it needs.
  struct Layout {
    Fields early;
    // The members of its union, and the one that each key selects. Without choices, all are read.
    Fields members;
    std::span<const Choice> choices;
    Fields late;
    // Where the key is, if it is not the scope's.
    Place key;
    std::span<const Preset> presets;
    // A field that the library writes even in an input, or null.
    const Field* writtenBack;
  };

  constexpr RecordType(const char* name, size_t size, size_t alignment, Layout layout)
      : Type(size, alignment), name_(name), layout_(layout) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  char* Blank(Scope, const Site&) const override;

 private:
  void WritePresets(char* out) const;
  void CheckNames(const Site& site, napi_value value) const;
  // Returns the member that was given, if any.
  const Field* WriteUnion(Scope scope, const Site& site, napi_value value, char* out) const;
  bool IsSelecting(Scope scope) const { return scope.key && !layout_.choices.empty(); }
  const Field* Selected(uint32_t key) const;

  const char* name_;
  Layout layout_;
};

}  // namespace cudats
