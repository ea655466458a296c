#pragma once

#include <cstdint>

namespace cudats {

// Takes the current CUDA context from one thread to another. Without functions it does nothing.
struct ContextCarrier {
  int32_t (*getCurrent)(void* out) = nullptr;
  int32_t (*setCurrent)(void* context) = nullptr;
  void* context = nullptr;

  // On the caller's thread. Before cuInit it fails, and then no thread has a context.
  ContextCarrier Loaded() const {
    ContextCarrier loaded = *this;
    return getCurrent && getCurrent(&loaded.context) == 0 ? loaded : ContextCarrier();
  }

  // On the other thread. Returns the driver's status if `work` could not be done.
  int32_t Within(auto work) const {
    if (const int32_t status = setCurrent ? setCurrent(context) : 0) return status;
    struct Leave {
      // The thread's next work may be for a caller without a context.
      ~Leave() {
        if (carrier.setCurrent) carrier.setCurrent(nullptr);
      }
      const ContextCarrier& carrier;
    } const leave{*this};
    work();
    return 0;
  }
};

}  // namespace cudats
