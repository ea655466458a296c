#include "types/type.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "types/place.h"
#include "values/sequence.h"

namespace cudats {
namespace {

constexpr Place kItself = Place::Word(0);
constexpr CharType kChar;

napi_value Null(napi_env env) {
  napi_value null;
  Check(env, napi_get_null(env, &null));
  return null;
}

}  // namespace

std::string Counted(size_t count, const char* unit) {
  return std::to_string(count) + " " + unit + (count == 1 ? "" : "s");
}

char* Type::Blank(Scope scope, const Site&) const { return scope.Allocate(size, alignment); }

Run Type::CreateMany(Scope scope, const Site& site, napi_value value) const {
  const uint32_t count = ArrayLength(site, value);
  char* const data = scope.Allocate((count + 1) * size, alignment);
  for (uint32_t i = 0; i < count; ++i) {
    Write(scope, site.Element(i), ElementAt(scope.env(), value, i), data + i * size);
  }
  return {data, count};
}

napi_value Type::ReadMany(Scope scope, const char* in, size_t count) const {
  return MakeArray(scope.env(), count, [&](size_t i) { return Read(scope, in + i * size); });
}

void ScalarType::Write(Scope, const Site& site, napi_value value, char* out) const {
  ReadScalar(site, value, kind_, out);
}

napi_value ScalarType::Read(Scope scope, const char* in) const {
  return MakeScalar(scope.env(), kind_, in);
}

void StreamType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  constexpr uint64_t kPerThreadStream = 2;
  ScalarType::Write(scope, site, value, out);
  if (scope.context.offThread && kItself.Load(out) == kPerThreadStream) {
    site.ThrowRangeError("is the per-thread stream, which on another thread is another stream");
  }
}

void NeverNullType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  if (TypeOf(scope.env(), value) != napi_bigint) site.WrongType("a handle", value);
  ScalarType::Write(scope, site, value, out);
  if (kItself.Load(out) == 0) site.ThrowRangeError("must be a handle, but got 0n");
}

Run ByteType::CreateMany(Scope scope, const Site& site, napi_value value) const {
  const std::span<char> bytes = BorrowBytes(site, value);
  // Aligned as malloc's, since a library may use them as its workspace.
  char* const data = scope.Allocate(bytes.size() + 1, 16);
  std::copy(bytes.begin(), bytes.end(), data);
  return {data, bytes.size()};
}

napi_value ByteType::ReadMany(Scope scope, const char* in, size_t count) const {
  return MakeBytes(scope.env(), {in, count});
}

Run CharType::CreateMany(Scope scope, const Site& site, napi_value value) const {
  const size_t length = TextLength(site, value);
  char* const data = scope.Allocate(length + 1);
  CopyText(site, value, length, data);
  return {data, length};
}

napi_value CharType::ReadMany(Scope scope, const char* in, size_t count) const {
  return MakeText(scope.env(), {in, count});
}

void TextType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  if (optional_ && TypeOf(scope.env(), value) == napi_null) return;
  kItself.StorePointer(out, kChar.CreateMany(scope, site, value).data);
}

napi_value TextType::Read(Scope scope, const char* in) const {
  const char* text = kItself.LoadPointer(in);
  return MakeText(scope.env(), text ? text : "");
}

void PermanentTextType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  static auto* const mutex = new std::mutex;
  static auto* const kept = new std::set<std::string>;
  TextType::Write(scope, site, value, out);
  const char* const text = kItself.LoadPointer(out);
  const std::lock_guard lock(*mutex);
  if (text) kItself.StorePointer(out, kept->emplace(text).first->c_str());
}

void FixedTextType::Write(Scope, const Site& site, napi_value value, char* out) const {
  const size_t length = TextLength(site, value);
  if (length >= size) {
    site.ThrowRangeError("must be at most " + Counted(size - 1, "byte") + " long, but is " +
                         std::to_string(length));
  }
  CopyText(site, value, length, out);
}

napi_value FixedTextType::Read(Scope scope, const char* in) const {
  return MakeText(scope.env(), {in, size});
}

size_t FixedTextType::StatedSize(Scope, const char* value) const {
  // An output has no text yet, so its size is that of the whole buffer.
  return *value ? std::strlen(value) + 1 : size;
}

void PointerType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  if (optional_ && TypeOf(scope.env(), value) == napi_null) return;
  char* const pointee = pointee_.Blank(scope, site);
  pointee_.Write(scope, site, value, pointee);
  kItself.StorePointer(out, pointee);
}

napi_value PointerType::Read(Scope scope, const char* in) const {
  const char* pointee = kItself.LoadPointer(in);
  return pointee ? pointee_.Read(scope, pointee) : Null(scope.env());
}

void ArrayType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  const Run run = element_.CreateMany(scope, site, value);
  if (run.count != length_) {
    site.ThrowRangeError("must have " + Counted(length_, element_.unit()) + ", but has " +
                         std::to_string(run.count));
  }
  std::memcpy(out, run.data, size);
}

napi_value ArrayType::Read(Scope scope, const char* in) const {
  size_t count = until_ ? 0 : length_;
  while (count < length_ && std::memcmp(in + count * element_.size, &*until_, sizeof *until_)) {
    ++count;
  }
  return element_.ReadMany(scope, in, count);
}

const Type* VariantType::Find(Scope scope) const {
  const auto found = std::ranges::find(cases_, *scope.key, &Case::key);
  return found == cases_.end() ? nullptr : found->type;
}

const Type& VariantType::Require(Scope scope, const Site& site) const {
  if (const Type* type = Find(scope)) return *type;
  site.ThrowRangeError("has no known type for attribute " +
                       std::to_string(static_cast<int32_t>(*scope.key)));
}

void VariantType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  Require(scope, site).Write(scope, site, value, out);
}

napi_value VariantType::Read(Scope scope, const char* in) const {
  return Find(scope)->Read(scope, in);
}

char* VariantType::Blank(Scope scope, const Site& site) const {
  Require(scope, site);
  return Type::Blank(scope, site);
}

size_t VariantType::StatedSize(Scope scope, const char* value) const {
  return Find(scope)->StatedSize(scope, value);
}

}  // namespace cudats
