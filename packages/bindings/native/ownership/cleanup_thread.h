#pragma once

#include <chrono>
#include <system_error>
#include <thread>

#include "background/background.h"
#include "ownership/owned_resources.h"

namespace cudats {

// Between rounds, and before a worker's first. An exiting process ends its workers too, and a
// worker cannot tell that from terminate(). By its first round, the exit has stopped all calls.
constexpr std::chrono::milliseconds kCleanupPause{50};

// Runs `work` on a thread of its own. False if the system has no more.
bool TryToStart(auto work) {
  try {
    std::thread(std::move(work)).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

// Hands what a worker has left to the one thread that releases such things. It does not wait.
void ReleaseAfterWorker(void* driverLibrary, std::shared_ptr<OwnedResources> resources,
                        std::shared_ptr<Background> background);

// Takes NVML's event sets out of `resources`, and frees them once the worker's waits have ended.
void FreeEventSetsAfterWorker(void* nvml, OwnedResources& resources,
                              std::shared_ptr<Background> background);

// For exit, after which Node still ends its workers: lets the present round end, and starts no
// other. Windows would kill the thread inside the driver.
void StopCleanup();

}  // namespace cudats
