#include "background/lane.h"

#include <chrono>
#include <exception>
#include <thread>
#include <unordered_map>

#include "background/thread_pool.h"

namespace cudats {
namespace {

// Most calls of a link, and the gaps between them, are shorter than waking a thread.
constexpr std::chrono::microseconds kPollingTime{100};

std::mutex lanesMutex;

std::unordered_map<uint64_t, std::shared_ptr<Lane>>& Lanes() {
  static auto* const lanes = new std::unordered_map<uint64_t, std::shared_ptr<Lane>>;
  return *lanes;
}

}  // namespace

Lane::Lane() : mailbox_(std::make_shared<Mailbox>()) {
  static auto* const pool = new ThreadPool(SIZE_MAX, ThreadPool::Heap::kWarm);
  pool->Submit([mailbox = mailbox_] { Serve(*mailbox); });
}

Lane::~Lane() { mailbox_->Become(State::kClosed); }

void Lane::Mailbox::Become(State next) {
  {
    const std::lock_guard lock(mutex);
    state = next;
  }
  changed.notify_all();
}

Lane::State Lane::Mailbox::WaitWhile(State current) {
  const auto deadline = std::chrono::steady_clock::now() + kPollingTime;
  while (state == current && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  if (state == current) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return state != current; });
  }
  return state;
}

void Lane::Serve(Mailbox& mailbox) {
  while (mailbox.WaitWhile(State::kIdle) == State::kBusy) {
    mailbox.task();
    mailbox.task = nullptr;
    mailbox.Become(State::kIdle);
  }
}

void Lane::Run(const std::function<void()>& work) {
  const std::lock_guard turn(turn_);
  std::exception_ptr failure;
  mailbox_->task = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  mailbox_->Become(State::kBusy);
  mailbox_->WaitWhile(State::kBusy);
  if (failure) std::rethrow_exception(failure);
}

void Lane::Assign(uint64_t handle, std::shared_ptr<Lane> lane) {
  const std::lock_guard lock(lanesMutex);
  if (lane) {
    Lanes()[handle] = std::move(lane);
  } else {
    Lanes().erase(handle);
  }
}

std::shared_ptr<Lane> Lane::Of(uint64_t handle) {
  const std::lock_guard lock(lanesMutex);
  const auto found = Lanes().find(handle);
  return found == Lanes().end() ? nullptr : found->second;
}

}  // namespace cudats
