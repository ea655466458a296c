#include "background/lane.h"

#include <exception>
#include <unordered_map>

#include "background/thread_pool.h"

namespace cudats {
namespace {

std::mutex lanesMutex;

std::unordered_map<uint64_t, std::shared_ptr<Lane>>& Lanes() {
  static auto* const lanes = new std::unordered_map<uint64_t, std::shared_ptr<Lane>>;
  return *lanes;
}

}  // namespace

Lane::Lane() : mailbox_(std::make_shared<Mailbox>()) {
  static auto* const pool = new ThreadPool(SIZE_MAX);
  pool->Submit([mailbox = mailbox_] { Serve(*mailbox); });
}

Lane::~Lane() {
  const std::lock_guard lock(mailbox_->mutex);
  mailbox_->isClosed = true;
  mailbox_->changed.notify_all();
}

void Lane::Serve(Mailbox& mailbox) {
  std::unique_lock lock(mailbox.mutex);
  while (!mailbox.isClosed) {
    if (mailbox.task) {
      mailbox.task();
      mailbox.task = nullptr;
      mailbox.changed.notify_all();
    }
    mailbox.changed.wait(lock);
  }
}

void Lane::Run(const std::function<void()>& work) {
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mailbox_->mutex);
  std::exception_ptr failure;
  mailbox_->task = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  mailbox_->changed.notify_all();
  mailbox_->changed.wait(lock, [&] { return !mailbox_->task; });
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
