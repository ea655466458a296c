#pragma once

#include <node_api.h>

#include <cstdint>
#include <string>

namespace cudats {

// The function, parameter and field that a value came from, for error messages. The text is built
// only on failure.
class Site {
 public:
  Site(napi_env env, const char* function, const char* parameter)
      : env_(env), function_(function), name_(parameter) {}

  Site Field(const char* name) const { return Site(this, name, 0); }
  Site Element(uint32_t index) const { return Site(this, nullptr, index); }

  napi_env env() const { return env_; }

  [[noreturn]] void WrongType(const std::string& expected, napi_value received) const;
  [[noreturn]] void OutOfRange(const std::string& expected, napi_value received) const;
  [[noreturn]] void ThrowTypeError(const std::string& complaint) const;
  [[noreturn]] void ThrowRangeError(const std::string& complaint) const;

 private:
  Site(const Site* parent, const char* name, uint32_t index)
      : env_(parent->env_),
        function_(parent->function_),
        name_(name),
        parent_(parent),
        index_(index) {}

  std::string Path() const;

  napi_env env_;
  const char* function_;
  const char* name_;
  const Site* parent_ = nullptr;
  uint32_t index_ = 0;
};

[[noreturn]] void Throw(napi_env env, napi_value error);
[[noreturn]] void ThrowLastError(napi_env env);

inline void Check(napi_env env, napi_status status) {
  if (status != napi_ok) [[unlikely]] {
    ThrowLastError(env);
  }
}

inline napi_valuetype TypeOf(napi_env env, napi_value value) {
  napi_valuetype type;
  Check(env, napi_typeof(env, value, &type));
  return type;
}

// Fills `values` with a call's arguments, which must number `count`.
void ReadArguments(napi_env env, napi_callback_info info, const char* function, size_t count,
                   napi_value* values);
[[noreturn]] void WrongArgumentCount(napi_env env, const char* function, size_t expected,
                                     size_t received);

// Hands the C++ exception being handled to JavaScript.
void RethrowToJavaScript(napi_env env) noexcept;

// Runs the body of a callback from JavaScript, through which no C++ exception may pass.
template <napi_value (*Body)(napi_env, napi_callback_info)>
napi_value Guarded(napi_env env, napi_callback_info info) noexcept {
  try {
    return Body(env, info);
  } catch (...) {
    RethrowToJavaScript(env);
    return nullptr;
  }
}

}  // namespace cudats
