#include "ownership/communicators.h"

#include <thread>

#include "background/library_calls.h"
#include "ownership/cleanup_driver.h"
#include "ownership/cleanup_thread.h"

namespace cudats {
namespace {

void Abort(void* driverLibrary, OwnedResources& resources, const Resource& communicator) {
  CleanupDriver driver(driverLibrary);
  // An abort can take longer than exit waits for the driver's calls.
  BeginLibraryCall();
  GuardExitAgainstLibraryCalls();
  resources.Remove(communicator.kind, communicator.handle, communicator.destroyer);
  driver.Destroy(communicator.context, communicator.destroyer, communicator.handle);
  EndLibraryCall();
}

std::vector<Resource> CommunicatorsIn(const OwnedResources& resources) {
  return resources.List(Owned::kCommunicator, Owned::kCommunicator);
}

}  // namespace

void AbortCommunicatorsAfterWorker(void* driverLibrary, std::shared_ptr<OwnedResources> resources,
                                   std::shared_ptr<Background> background) {
  if (!background->IsWorking() && CommunicatorsIn(*resources).empty()) return;
  CleanupDriver::StopAtExit();
  const auto abortAll = [=] {
    // A call that is still running may make one more, or be using one.
    do std::this_thread::sleep_for(kCleanupPause);
    while (background->IsWorking());
    // An aborted kernel sends garbage, so the other ranks must first see that this one has gone.
    if (!CommunicatorsIn(*resources).empty()) std::this_thread::sleep_for(std::chrono::seconds(1));
    // Each gets a thread, since one abort may wait for another's kernels.
    for (const Resource& each : CommunicatorsIn(*resources)) {
      const auto abort = [=] { Abort(driverLibrary, *resources, each); };
      if (!TryToStart(abort)) abort();
    }
  };
  if (TryToStart(abortAll)) return;
  // With no thread they stay, and must not hold up the rest.
  for (const Resource& each : CommunicatorsIn(*resources)) {
    resources->Remove(each.kind, each.handle, each.destroyer);
  }
}

}  // namespace cudats
