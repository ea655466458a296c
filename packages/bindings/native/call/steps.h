#pragma once

#include "call/function.h"
#include "types/field.h"

namespace cudats {

enum class Written : uint8_t { kNever, kOnSuccess, kOnFailure, kAlways };

// One part of a call. It reads and fills `words`, which are the C function's parameters.
class Step {
 public:
  struct Role {
    const char* name;
    // Its position among JavaScript's arguments, or -1.
    int8_t argument;
    // When it has a result.
    Written written;
  };

  explicit constexpr Step(Role role) : role(role) {}

  // Takes its argument. This may run user code, such as a getter.
  virtual void Take(Scope, const Site&, napi_value /*argument*/, char* /*words*/) const {}
  // No user code runs between this and a blocking call, so here it is safe to borrow memory.
  virtual void Settle(Scope, const Site&, napi_value /*argument*/, char* /*words*/) const {}
  virtual napi_value Result(Scope, const char* /*words*/) const { return nullptr; }

  const Role role;
};

// An argument, a result or both.
class Passed : public Step {
 public:
  constexpr Passed(Role role, const Field& field) : Step(role), field_(field) {}
  void Take(Scope, const Site&, napi_value, char*) const override;
  napi_value Result(Scope, const char*) const override;
  const Field& field() const { return field_; }

 private:
  const Field& field_;
};

// Allocates one value, and points a parameter at it.
class Storage : public Step {
 public:
  constexpr Storage(Role role, Place at, const Type& type, Place key)
      : Step(role), at_(at), type_(type), key_(key) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;
  size_t size() const { return type_.size; }

 private:
  Place at_;
  const Type& type_;
  Place key_;
};

class Constant : public Step {
 public:
  constexpr Constant(Role role, Place at, uint32_t value) : Step(role), at_(at), value_(value) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
  uint32_t value_;
};

// States the size of the attribute that `value` points to.
class AttributeSize : public Step {
 public:
  constexpr AttributeSize(Role role, Place at, const Type& type, Place key, Place value)
      : Step(role), at_(at), type_(type), key_(key), value_(value) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;

 private:
  Place at_;
  const Type& type_;
  Place key_;
  Place value_;
};

// An array of enumerators among the parameters.
struct Keys {
  Place at;
  Place count;

  std::span<const uint32_t> In(const char* words) const {
    return {at.LoadPointer<const uint32_t>(words), count.Load(words)};
  }
};

// A pointer to an output for each of several attributes.
class Attributes : public Step {
 public:
  constexpr Attributes(Role role, Place at, const Type& type, Keys keys, Place sizes)
      : Step(role), at_(at), type_(type), keys_(keys), sizes_(sizes) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;
  napi_value Result(Scope, const char*) const override;

 private:
  Place at_;
  const Type& type_;
  Keys keys_;
  Place sizes_;
};

}  // namespace cudats
