#include "support/event_watcher.h"

#include <sys/prctl.h>

#include <algorithm>

#include "instance.h"
#include "support/support.h"
#include "values/scalar.h"

namespace cudats {
namespace {

using namespace std::chrono_literals;

constexpr int32_t kNotReady = 600;
// A wait ends late by at most this fraction of its length, and never by more than the longest nap.
constexpr int kLatenessDivisor = 16;
constexpr std::chrono::nanoseconds kShortestNap = 10us;
constexpr std::chrono::nanoseconds kLongestNap = 1ms;
// With many streams to poll it is stretched, so that polling takes a small share of a core.
constexpr int kNapsPerPoll = 64;
constexpr std::chrono::nanoseconds kLongestStretchedNap = 16ms;
constexpr unsigned long kTimerSlackNanoseconds = 5000;

}  // namespace

napi_value EventWatcher::Watch::Result(napi_env env) {
  if (status) Instance::Of(env).ThrowStatus(Driver::kLibrary.data(), "cuEventQuery", status);
  return nullptr;
}

EventWatcher::EventWatcher(const Driver& driver, Background& background)
    : driver_(driver), background_(background), thread_([this] { Work(); }) {}

EventWatcher::~EventWatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void EventWatcher::Add(std::unique_ptr<Watch> watch) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[watch->stream];
  const uint64_t id = watch->id, order = watch->order;
  const Lane::iterator added = byId_[id] = lane.emplace(order, std::move(watch));
  if (added != lane.begin()) return;
  lastChange_ = Clock::now();
  changed_.notify_one();
}

void EventWatcher::Cancel(uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = byId_.find(id); found != byId_.end()) {
    Resolve(lanes_[found->second->second->stream], found->second);
  }
}

void EventWatcher::Resolve(Lane& lane, Lane::iterator watch) {
  byId_.erase(watch->second->id);
  background_.Post(std::move(watch->second));
  lane.erase(watch);
}

void EventWatcher::Poll(Lane& lane) {
  while (!lane.empty()) {
    Watch& watch = *lane.begin()->second;
    int32_t status = driver_.cuCtxSetCurrent(watch.context);
    if (status == 0) status = driver_.cuEventQuery(watch.event);
    if (status == kNotReady) return;
    watch.status = status;
    lastChange_ = Clock::now();
    Resolve(lane, lane.begin());
  }
}

void EventWatcher::Work() {
  prctl(PR_SET_NAME, "cuda-ts watcher");
  // Linux would otherwise stretch each nap by up to 50 microseconds.
  prctl(PR_SET_TIMERSLACK, kTimerSlackNanoseconds);
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const Clock::time_point start = Clock::now();
    for (auto& [key, lane] : lanes_) Poll(lane);
    std::erase_if(lanes_, [](const auto& entry) { return entry.second.empty(); });
    if (lanes_.empty()) {
      changed_.wait(lock);
    } else {
      const Clock::time_point now = Clock::now();
      const std::chrono::nanoseconds quiet = now - lastChange_, poll = now - start;
      const auto longest = std::clamp(poll * kNapsPerPoll, kLongestNap, kLongestStretchedNap);
      changed_.wait_for(lock, std::clamp(quiet / kLatenessDivisor, kShortestNap, longest));
    }
  }
}

napi_value WatchEvent(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "watchEvent";
  napi_value arguments[5];
  ReadArguments(env, info, kName, 5, arguments);
  auto watch = std::make_unique<EventWatcher::Watch>();
  watch->id = Read<kUint64>({env, kName, "id"}, arguments[0]);
  watch->context = Read<kAddress>({env, kName, "context"}, arguments[1]);
  watch->stream = Read<kAddress>({env, kName, "stream"}, arguments[2]);
  watch->order = Read<kUint64>({env, kName, "order"}, arguments[3]);
  watch->event = Read<kAddress>({env, kName, "event"}, arguments[4]);

  Instance& instance = Instance::Of(env);
  EventWatcher& watcher = instance.watcher();
  const napi_value promise = instance.background().Promise(env, *watch);
  watcher.Add(std::move(watch));
  return promise;
}

napi_value UnwatchEvent(napi_env env, napi_callback_info info) {
  napi_value id;
  ReadArguments(env, info, "unwatchEvent", 1, &id);
  Instance::Of(env).watcher().Cancel(Read<kUint64>({env, "unwatchEvent", "id"}, id));
  return nullptr;
}

}  // namespace cudats
