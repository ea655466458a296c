#pragma once

#include <span>

#include "types/context.h"
#include "values/scalar.h"

// C types as constant objects, so that hundreds of structs cost no more code than one.
namespace cudats {

// Elements in a row, and after them one of zeros.
struct Run {
  char* data;
  size_t count;
};

class Type {
 public:
  constexpr Type(size_t size, size_t alignment) : size(size), alignment(alignment) {}

  // Writes a JavaScript value to `out`, which is zeroed. This may run user code, such as a getter.
  virtual void Write(Scope scope, const Site& site, napi_value value, char* out) const = 0;
  virtual napi_value Read(Scope scope, const char* in) const = 0;

  // Allocates one for a call to write to.
  virtual char* Blank(Scope scope, const Site& site) const;
  // The size to pass to the library for the one at `value`.
  virtual size_t StatedSize(Scope, const char* /*value*/) const { return size; }

  virtual Run CreateMany(Scope scope, const Site& site, napi_value value) const;
  virtual napi_value ReadMany(Scope scope, const char* in, size_t count) const;
  // The word for one element in an error message.
  virtual const char* unit() const { return "element"; }

  const size_t size;
  const size_t alignment;
};

// "1 element", "2 bytes".
std::string Counted(size_t count, const char* unit);

class ScalarType : public Type {
 public:
  explicit constexpr ScalarType(Kind kind) : Type(SizeOf(kind), SizeOf(kind)), kind_(kind) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

class StreamType : public ScalarType {
 public:
  constexpr StreamType() : ScalarType(kAddress) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
};

// A handle that its library follows without a check.
class NeverNullType : public ScalarType {
 public:
  constexpr NeverNullType() : ScalarType(kAddress) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
};

// Many of these are a Uint8Array.
class ByteType : public ScalarType {
 public:
  constexpr ByteType() : ScalarType(kUint8) {}
  Run CreateMany(Scope, const Site&, napi_value) const override;
  napi_value ReadMany(Scope, const char*, size_t) const override;
  const char* unit() const override { return "byte"; }
};

// Many of these are a string.
class CharType : public ScalarType {
 public:
  constexpr CharType() : ScalarType(kInt8) {}
  Run CreateMany(Scope, const Site&, napi_value) const override;
  napi_value ReadMany(Scope, const char*, size_t) const override;
};

// A `const char*`.
class TextType : public Type {
 public:
  explicit constexpr TextType(bool optional) : Type(8, 8), optional_(optional) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;

 private:
  bool optional_;
};

// One that lasts as long as the process. Equal strings share their memory.
class PermanentTextType : public TextType {
 public:
  using TextType::TextType;
  void Write(Scope, const Site&, napi_value, char*) const override;
};

// A `char[N]`.
class FixedTextType : public Type {
 public:
  explicit constexpr FixedTextType(size_t size) : Type(size, 1) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  size_t StatedSize(Scope, const char*) const override;
};

// A pointer to one value, which JavaScript sees in its place.
class PointerType : public Type {
 public:
  constexpr PointerType(const Type& pointee, bool optional)
      : Type(8, 8), pointee_(pointee), optional_(optional) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  const Type& pointee() const { return pointee_; }

 private:
  const Type& pointee_;
  bool optional_;
};

class ArrayType : public Type {
 public:
  // It may end early, at the first element that equals `until`.
  constexpr ArrayType(const Type& element, size_t length, size_t alignment,
                      std::optional<int32_t> until)
      : Type(element.size * length, alignment ? alignment : element.alignment),
        element_(element),
        length_(length),
        until_(until) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  bool IsBytes() const { return dynamic_cast<const ByteType*>(&element_) && !until_; }

 private:
  const Type& element_;
  size_t length_;
  std::optional<int32_t> until_;
};

// An attribute's value, whose type depends on the scope's key.
class VariantType : public Type {
 public:
  struct Case {
    uint32_t key;
    const Type* type;
  };

  constexpr VariantType(size_t size, std::span<const Case> cases) : Type(size, 8), cases_(cases) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;
  char* Blank(Scope, const Site&) const override;
  size_t StatedSize(Scope, const char*) const override;

 private:
  const Type* Find(Scope scope) const;
  const Type& Require(Scope scope, const Site& site) const;

  std::span<const Case> cases_;
};

}  // namespace cudats
