#pragma once

#include <map>
#include <set>
#include <string_view>
#include <type_traits>

#include "call/function.h"

namespace cudats {

// The driver, for a thread that releases what workers have left. Once the process has begun to
// exit, a call never returns: the driver's own exit handlers may be running.
class CleanupDriver {
 public:
  static constexpr Word kLegacyStream = 1;

  // Call before making one.
  static void StopAtExit();

  // Puts the calling thread in the relaxed capture mode, in which it ends no other's capture.
  explicit CleanupDriver(void* library);

  void* library() const { return library_; }

  // Calls a function whose arguments are all integers and pointers, and returns its status.
  int32_t Call(void* context, const char* name, auto... arguments) {
    const Word words[] = {ToWord(arguments)..., 0};
    const Word contextWord = ToWord(context);
    Invoke("cuCtxSetCurrent", &contextWord);
    return Invoke(name, words);
  }

  // As safe at exit as the driver's calls.
  static void CallOtherLibrary(void* function, Word argument);
  void Destroy(void* context, void* destroyer, Word object);

  bool IsCapturing(void* context, Word stream);
  // On a device that has faulted, no stream is. One that is being captured cannot be asked.
  bool IsBusy(void* context, Word stream);
  // Whether the legacy stream and the streams that core has made, on every thread, have no work.
  bool IsDeviceIdle(void* context);

 private:
  template <typename T>
  static Word ToWord(T value) {
    if constexpr (std::is_pointer_v<T>)
      return reinterpret_cast<Word>(value);
    else
      return value;
  }

  int32_t Invoke(const char* name, const Word* words);

  void* const library_;
  std::map<std::string_view, std::pair<const Function*, void*>> functions_;
  std::set<void*> destroyers_;
};

}  // namespace cudats
