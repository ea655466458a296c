#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "background/background.h"
#include "driver.h"

namespace cudats {

// A thread that polls CUDA events, less often the longer nothing happens. A blocking wait could
// not be aborted, and a host function never fires after a kernel fault.
class EventWatcher {
 public:
  struct Watch : Job {
    napi_value Result(napi_env env) override;

    uint64_t id;
    void* context;
    // A stream's events complete in the order of their recording, so only its first is polled.
    void* stream;
    uint64_t order;
    void* event;
    int32_t status = 0;
  };

  EventWatcher(const Driver& driver, Background& background);
  ~EventWatcher();

  void Add(std::unique_ptr<Watch> watch);
  // Resolves a watch at once, if it is still there. Its event is not touched afterwards.
  void Cancel(uint64_t id);

 private:
  using Clock = std::chrono::steady_clock;
  using Lane = std::multimap<uint64_t, std::unique_ptr<Watch>>;

  void Work();
  // Posts the watches at the front of a lane that are over.
  void Poll(Lane& lane);
  void Resolve(Lane& lane, Lane::iterator watch);

  const Driver driver_;
  Background& background_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<void*, Lane> lanes_;
  std::unordered_map<uint64_t, Lane::iterator> byId_;
  Clock::time_point lastChange_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cudats
