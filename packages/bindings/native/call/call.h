#pragma once

#include "call/function.h"
#include "call/kept.h"

namespace cudats {

// One call of a C function: from JavaScript's arguments, through the call, to its result.
class Call {
 public:
  // The body of a bound function, whose data is its Binding.
  static napi_value Blocking(napi_env env, napi_callback_info info);

  struct Arguments {
    Arguments(napi_env env, napi_callback_info info);

    static constexpr size_t kMost = 20;
    const Binding* binding;
    napi_value values[kMost];
  };

  Call(napi_env env, const Arguments& arguments, bool offThread);
  Call(const Call&) = delete;

  // May run on another thread.
  void Invoke();
  // Returns the result, or leaves an error pending.
  napi_value Finish();

 private:
  char* words() { return reinterpret_cast<char*>(words_); }
  kept::Owner Owner();
  void InvokeHere();
  void InvokeOnce();
  void InvokeUntilItFits(const Room& room);
  void NotifyAttachments(bool succeeded);
  napi_value Outputs(bool succeeded);

  // A copy, because a call on another thread can outlive the environment that bound it.
  const Binding binding_;
  const Function& function_;
  Word words_[Arguments::kMost] = {};
  char returned_[kMostReturnedBytes];
  int32_t status_ = 0;
  // The driver's status behind one of cuFile's, or errno.
  int32_t detail_ = 0;
  // Enough for any call's scalars and short arrays, which so never touch the heap.
  alignas(16) char nearby_[4096];
  Context context_;
  // Keeps what the outputs are read from, whoever releases the handle meanwhile.
  kept::List kept_;
};

}  // namespace cudats
