#pragma once

#include <cstring>
#include <limits>
#include <memory>

#include "call/function.h"
#include "call/record.h"
#include "call/scalar.h"
#include "call/sequence.h"

// One class for each way in which C passes something. A parameter refers to a sibling by position.
namespace cudats {

// The steps of a call, in order. A parameter defines those that it needs, and Pass(), which gives
// its C value.
struct Parameter {
  static constexpr bool kIsArgument = false;
  static constexpr bool kIsOutput = false;

  // Takes the JavaScript argument. This may run user code, such as a getter.
  void Take(const Site&, napi_value) {}
  // No user code runs between this and a blocking call, so here it is safe to borrow memory.
  void Settle(const Site&, auto& /*siblings*/, bool /*offThread*/) {}
  // Runs on the thread that makes the call, just before it. Returns a status.
  int32_t Prepare(const Binding&, auto& /*siblings*/) { return 0; }
  // Back on the JavaScript thread, whether or not the call succeeded.
  void Finish(const Site&, bool /*succeeded*/) {}
  // A handle that a failed call has created all the same.
  void* Orphan() const { return nullptr; }
};

struct Argument : Parameter {
  static constexpr bool kIsArgument = true;
};

// An output also defines Result(env), which is used only after success.
struct Output : Parameter {
  static constexpr bool kIsOutput = true;
};

template <Kind K>
struct In : Argument {
  void Take(const Site& site, napi_value argument) { ReadScalar(site, argument, K, &value); }
  CType<K> Pass() { return value; }
  CType<K> value;
};

template <Kind K>
struct InByPointer : In<K> {
  void* Pass() { return &this->value; }
};

struct InStream : In<kAddress> {
  void Settle(const Site& site, auto&, bool offThread) {
    constexpr uintptr_t kPerThreadStream = 2;
    if (offThread && reinterpret_cast<uintptr_t>(value) == kPerThreadStream) {
      site.ThrowRangeError("is CU_STREAM_PER_THREAD, which on another thread is another stream");
    }
  }
};

template <Kind K>
struct Out : Output {
  void* Pass() { return &value; }
  napi_value Result(napi_env env) { return MakeScalar(env, K, &value); }
  CType<K> value{};
};

struct OutEvenOnFailure : Out<kAddress> {
  void* Orphan() const { return value; }
};

template <const Layout& L>
struct InRecord : Argument {
  void Take(const Site& site, napi_value argument) { ReadRecord(site, argument, L, bytes); }
  void* Pass() { return bytes; }
  alignas(L.alignment) char bytes[L.size] = {};
};

template <bool kOptional>
struct InText : Argument {
  void Take(const Site& site, napi_value argument) {
    if (!kOptional || !Napi::Value(site.env(), argument).IsNull()) AppendText(site, argument, text);
  }
  void* Pass() { return text.size() ? text.data() : nullptr; }
  TextBuffer text;
};

struct InKeptText : InText<true> {
  const void* Pass() { return text.size() ? KeepText(text.data()) : nullptr; }
};

// Points at text that the library owns.
struct OutBorrowedText : Output {
  void* Pass() { return &text; }
  napi_value Result(napi_env env) { return MakeText(env, text ? text : ""); }
  const char* text = nullptr;
};

template <size_t kCapacity>
struct OutTextBuffer : Output {
  void* Pass() { return text; }
  size_t Length() const { return kCapacity; }
  napi_value Result(napi_env env) { return MakeText(env, {text, kCapacity}); }
  char text[kCapacity] = {};
};

template <Kind K, int64_t... kRefused>
struct InArray : Argument {
  void Take(const Site& site, napi_value argument) {
    ForEachElement(site, argument, [&](const Site& at, napi_value element) {
      [[maybe_unused]] const CType<K> value = *values.Extend(1) = Read<K>(at, element);
      if (((value == kRefused) || ...)) at.ThrowRangeError("is not supported from JavaScript");
    });
  }
  size_t Length() const { return values.size(); }
  void* Pass() { return Length() ? values.data() : nullptr; }
  SmallBuffer<CType<K>, 16> values;
};

struct InTextArray : Argument {
  void Take(const Site& site, napi_value argument) {
    ForEachElement(site, argument, [&](const Site& at, napi_value element) {
      AppendText(at, element, texts);
      pointers.Extend(1);
    });
    const char* next = texts.data();
    for (size_t i = 0; i < Length(); ++i, next += std::strlen(next) + 1) pointers.data()[i] = next;
  }
  size_t Length() const { return pointers.size(); }
  void* Pass() { return Length() ? pointers.data() : nullptr; }
  TextBuffer texts;
  SmallBuffer<const char*, 16> pointers;
};

// The length of one or more siblings, which must agree.
template <Kind K, size_t kFirst, size_t... kOthers>
struct Count : Parameter {
  void Settle(const Site& site, auto& siblings, bool) {
    const size_t length = std::get<kFirst>(siblings).Length();
    if (((std::get<kOthers>(siblings).Length() != length) || ...)) {
      site.ThrowRangeError("counts several arrays, which must be of one length");
    }
    if (length > static_cast<size_t>(std::numeric_limits<CType<K>>::max())) {
      site.ThrowRangeError("cannot hold a length of " + std::to_string(length));
    }
    value = static_cast<CType<K>>(length);
  }
  CType<K> Pass() { return value; }
  CType<K> value;
};

// Copied, and followed by a NUL: the libraries read PTX up to one, whatever size they are told.
struct InBytes : Argument {
  void Take(const Site& site, napi_value argument) {
    const std::span<char> bytes = BorrowBytes(site, argument);
    *std::copy(bytes.begin(), bytes.end(), copy.Extend(bytes.size() + 1)) = '\0';
  }
  size_t Length() const { return copy.size() - 1; }
  void* Pass() { return copy.data(); }
  TextBuffer copy;
};

// An address, or a buffer of at least the length in sibling `kLength`. Another thread gets a copy
// of a buffer, since JavaScript could transfer or shrink it meanwhile.
template <bool kWritten, size_t kLength>
struct HostMemory : Argument {
  void Take(const Site&, napi_value given) { argument = given; }

  void Settle(const Site& site, auto& siblings, bool offThread) {
    if (Napi::Value(site.env(), argument).IsBigInt()) {
      return ReadScalar(site, argument, kAddress, &address);
    }
    length = std::get<kLength>(siblings).value;
    address = Borrow(site, argument);
    if (!offThread) return;
    staged.reset(new char[length]);
    if (!kWritten) std::copy_n(address, length, staged.get());
    address = staged.get();
    if (kWritten) Check(site.env(), napi_create_reference(site.env(), argument, 1, &destination));
  }

  void* Pass() { return address; }

  void Finish(const Site& site, bool succeeded) {
    if (!destination) return;
    Check(site.env(), napi_get_reference_value(site.env(), destination, &argument));
    Check(site.env(), napi_delete_reference(site.env(), destination));
    if (succeeded) std::copy_n(staged.get(), length, Borrow(site, argument));
  }

  char* Borrow(const Site& site, napi_value buffer) const {
    const std::span<char> bytes = BorrowBytes(site, buffer);
    if (bytes.size() < length) {
      site.ThrowRangeError("must hold " + std::to_string(length) + " bytes, but holds " +
                           std::to_string(bytes.size()));
    }
    return bytes.data();
  }

  napi_value argument;
  char* address;
  size_t length;
  std::unique_ptr<char[]> staged;
  napi_ref destination = nullptr;
};

// The second half of a size-then-fetch pair, whose first argument is the same handle.
template <bool kText>
struct Fetched : Output {
  int32_t Prepare(const Binding& binding, auto& siblings) {
    const auto sizer = reinterpret_cast<int32_t (*)(void*, size_t*)>(binding.sizer);
    if (const int32_t status = sizer(std::get<0>(siblings).Pass(), &size)) return status;
    // One byte more, as an empty log is reported as size 0 and then gets a terminator.
    std::fill_n(bytes.Extend(size + 1), size + 1, '\0');
    return 0;
  }
  void* Pass() { return bytes.data(); }
  napi_value Result(napi_env env) {
    return kText ? MakeText(env, {bytes.data(), size}) : MakeBytes(env, {bytes.data(), size});
  }
  size_t size = 0;
  TextBuffer bytes;
};

struct AttributeType {
  int64_t key;
  Kind kind;
};

// A value whose type depends on the enum in sibling `kKey`.
template <const auto& kTypes, size_t kKey>
struct Attribute {
  static Kind KindFor(const Site& site, auto& siblings) {
    const int64_t key = std::get<kKey>(siblings).value;
    for (const AttributeType& type : kTypes) {
      if (type.key == key) return type.kind;
    }
    site.ThrowRangeError("has no known type for attribute " + std::to_string(key));
  }
  void* Pass() { return &storage; }
  uint64_t storage = 0;
};

template <const auto& kTypes, size_t kKey>
struct InAttribute : Argument, Attribute<kTypes, kKey> {
  void Take(const Site&, napi_value given) { argument = given; }
  void Settle(const Site& site, auto& siblings, bool) {
    ReadScalar(site, argument, this->KindFor(site, siblings), &this->storage);
  }
  napi_value argument;
};

template <const auto& kTypes, size_t kKey>
struct OutAttribute : Output, Attribute<kTypes, kKey> {
  void Settle(const Site& site, auto& siblings, bool) { kind = this->KindFor(site, siblings); }
  napi_value Result(napi_env env) { return MakeScalar(env, kind, &this->storage); }
  Kind kind;
};

}  // namespace cudats
