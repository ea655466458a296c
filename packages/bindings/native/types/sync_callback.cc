#include "types/sync_callback.h"

#include <atomic>
#include <utility>

#include "background/reference.h"
#include "values/sequence.h"

namespace cudats {
namespace {

// The callback has no user data, so it finds its function through the thread.
class SizeFunction : public Attachment {
 public:
  SizeFunction(const Site& site, napi_value function) : site_(site), function_(function) {
    Check(site.env(), napi_create_array(site.env(), &thrown_));
    outer_ = std::exchange(current_, this);
  }
  ~SizeFunction() override { current_ = outer_; }

  static size_t Answer(int32_t blockSize) noexcept {
    if (!current_ || current_->hasFailed_) return 0;
    SizeFunction& self = *current_;
    try {
      return self.Call(blockSize);
    } catch (...) {
      // Store the exception until the call returns, since the driver is still on the stack.
      const napi_env env = self.site_.env();
      napi_value error;
      RethrowToJavaScript(env);
      napi_get_and_clear_last_exception(env, &error);
      napi_set_element(env, self.thrown_, 0, error);
      self.hasFailed_ = true;
      return 0;
    }
  }

  void Returned(napi_env env, const Background&, bool) override {
    if (hasFailed_) Throw(env, ElementAt(env, thrown_, 0));
  }

 private:
  size_t Call(int32_t blockSize) const {
    const napi_env env = site_.env();
    const napi_value argument = MakeScalar(env, kInt32, &blockSize);
    napi_value undefined, result;
    Check(env, napi_get_undefined(env, &undefined));
    Check(env, napi_call_function(env, undefined, function_, 1, &argument, &result));
    return Read<kSize>(site_.Field("result"), result);
  }

  static inline thread_local SizeFunction* current_ = nullptr;
  const Site site_;
  const napi_value function_;
  SizeFunction* outer_;
  napi_value thrown_;
  bool hasFailed_ = false;
};

class CancelFlag : public Attachment {
 public:
  CancelFlag(CallContext& context, napi_value array, int32_t* flag)
      : array_(context.env, context.background, array), flag_(flag) {}

  static int32_t Answer(void* self, void*) noexcept {
    return static_cast<CancelFlag*>(self)->IsSet();
  }

 private:
  // The compiler requires that once this returns true, it always does. A closing environment frees
  // the flag and waits for the compile, so cancel then too.
  bool IsSet() {
    const bool isOpen = array_.background().IfOpen([&] {
      if (std::atomic_ref(*flag_).load() != 0) wasSet_ = true;
    });
    if (!isOpen) wasSet_ = true;
    return wasSet_;
  }

  Reference array_;
  int32_t* flag_;
  std::atomic<bool> wasSet_ = false;
};

bool IsShared(Napi::Env env, napi_value buffer) {
  const Napi::Object object(env, buffer), global = env.Global();
  // Bun's Node-API takes both kinds for an ArrayBuffer.
  if (!global.HasOwnProperty("Bun")) return !object.IsArrayBuffer();
  return object.InstanceOf(global.Get("SharedArrayBuffer").As<Napi::Function>());
}

}  // namespace

void SizeFunctionField::Write(Scope scope, const Site& site, napi_value value, char* record) const {
  const napi_valuetype type = TypeOf(scope.env(), value);
  if (type == napi_null) return;
  if (type != napi_function) site.WrongType("a function or null", value);
  scope.context.Attach<SizeFunction>(site, value);
  at_.StorePointer(record, reinterpret_cast<void*>(SizeFunction::Answer));
}

void CancelFlagField::Write(Scope scope, const Site& site, napi_value value, char* record) const {
  const napi_env env = scope.env();
  auto type = napi_int8_array;
  size_t length = 0;
  void* data = nullptr;
  napi_value buffer;
  // Ordinary memory could be transferred or shrunk under the compiler.
  if (napi_get_typedarray_info(env, value, &type, &length, &data, &buffer, nullptr) != napi_ok ||
      !IsShared(env, buffer) || type != napi_int32_array || length == 0) {
    site.WrongType("an Int32Array on a SharedArrayBuffer, whose first element cancels", value);
  }
  userData_.StorePointer(
      record, &scope.context.Attach<CancelFlag>(scope.context, value, static_cast<int32_t*>(data)));
  at_.StorePointer(record, reinterpret_cast<void*>(CancelFlag::Answer));
}

}  // namespace cudats
