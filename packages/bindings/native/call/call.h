#pragma once

#include "call/function.h"
#include "call/retained.h"

namespace cudats {

struct LibraryFiles;

// One call of a C function: from JavaScript's arguments, through the call, to its result.
class Call {
 public:
  // The body of a bound function, whose data is its Binding.
  static napi_value Blocking(napi_env env, napi_callback_info info);

  struct Arguments {
    Arguments(napi_env env, napi_callback_info info);

    const Binding* binding;
    napi_value values[kMaxWords];
  };

  Call(napi_env env, const Arguments& arguments, bool offThread);
  Call(const Call&) = delete;

  // These two may run on another thread. The first is for a binding of an unloaded library.
  void Load(const LibraryFiles& files);
  void Invoke();
  // Returns the result, or leaves an error pending.
  napi_value Finish();

 private:
  char* words() { return reinterpret_cast<char*>(words_); }
  retained::Owner Owner();
  void InvokeHere();
  void InvokeOnce();
  void InvokeUntilItFits(const OutputArrays& outputArrays);
  void NotifyAttachments(bool succeeded);
  napi_value Outputs(bool succeeded);

  // A copy, because a call on another thread can outlive the environment that bound it.
  Binding binding_;
  const Function& function_;
  Word words_[kMaxWords] = {};
  char returned_[kMaxReturnedBytes];
  int32_t status_ = 0;
  // The driver's status behind one of cuFile's, or errno.
  int32_t detail_ = 0;
  // The arena's first block: enough for any call's scalars and short arrays, so they need no
  // malloc.
  alignas(16) char inlineBlock_[4096];
  CallContext context_;
  // Keeps the memory that outputs are read from, even if another thread releases the handle
  // meanwhile.
  retained::List retained_;
};

}  // namespace cudats
