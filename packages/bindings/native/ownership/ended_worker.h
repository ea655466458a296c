#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <set>

#include "background/background.h"
#include "ownership/cleanup_driver.h"
#include "ownership/owned_resources.h"

namespace cudats {

// What a worker has left, on its way to being released.
class EndedWorker {
 public:
  EndedWorker(std::shared_ptr<OwnedResources> resources, std::shared_ptr<Background> background)
      : resources_(std::move(resources)), background_(std::move(background)) {}

  // Releases what can be released now, and returns how many resources that was. Only with
  // `evenIfBusy` does it make the calls that wait for other threads' kernels.
  size_t Advance(CleanupDriver& driver, bool evenIfBusy);
  bool IsDone() const { return !IsCalling() && resources_->IsEmpty(); }

 private:
  bool IsCalling() const { return background_->IsWorking() || resources_->IsGuestWorking(); }
  bool IsWorkOver(CleanupDriver& driver);
  void FollowBorrowedStream(CleanupDriver& driver, const Resource& stream);
  std::vector<Resource> OpenLoans();
  size_t ReleaseUnused(CleanupDriver& driver, const std::vector<Resource>& loans,
                       const std::function<bool(void*)>& isIdle);

  const std::shared_ptr<OwnedResources> resources_;
  const std::shared_ptr<Background> background_;
  // Its streams and events whose work is not known to be over. Empty before the first look.
  std::optional<std::vector<Resource>> unfinished_;
  // The threads that are waiting for a whole device on its behalf.
  const std::shared_ptr<std::atomic<int>> deviceWaits_ = std::make_shared<std::atomic<int>>(0);
  // What held the rest back last time. Until that changes there is nothing to do.
  std::optional<size_t> loanCount_;
  std::set<void*> busyContexts_;
};

}  // namespace cudats
