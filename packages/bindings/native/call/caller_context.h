#pragma once

#include <cstdint>

namespace cudats {

// For a thread of ours. In any other mode, its calls would end a global capture on any thread.
inline void RelaxCaptureMode(int32_t (*exchangeCaptureMode)(void* mode)) {
  int32_t relaxed = 2;
  exchangeCaptureMode(&relaxed);
}

// Makes the caller's CUDA context current on another thread. With null functions it does nothing.
struct CallerContext {
  int32_t (*getCurrent)(void* out) = nullptr;
  int32_t (*setCurrent)(void* context) = nullptr;
  int32_t (*exchangeCaptureMode)(void* mode) = nullptr;
  void* context = nullptr;

  // On the caller's thread. Before cuInit it fails, and then no thread has a context.
  CallerContext Captured() const {
    CallerContext captured = *this;
    return getCurrent && getCurrent(&captured.context) == 0 ? captured : CallerContext();
  }

  // On the other thread. Returns the driver's status if `work` could not be done.
  int32_t Within(auto work) const {
    if (const int32_t status = setCurrent ? setCurrent(context) : 0) return status;
    if (context) RelaxCaptureMode(exchangeCaptureMode);
    struct Leave {
      // The thread's next work may be for a caller without a context.
      ~Leave() {
        if (caller.setCurrent) caller.setCurrent(nullptr);
      }
      const CallerContext& caller;
    } const leave{*this};
    work();
    return 0;
  }
};

}  // namespace cudats
