#pragma once

#include "background/background.h"
#include "ownership/owned_resources.h"

namespace cudats {

// Aborts the communicators that a worker has left, once its calls have ended. It does not wait.
//
// This cannot wait for streams, since a kernel whose peer is lost ends only through the abort. Nor
// can it use the cleanup thread: that may be waiting for such a kernel, and an abort waits for it
// to destroy the graphs that captured the communicator.
void AbortCommunicatorsAfterWorker(void* driverLibrary, std::shared_ptr<OwnedResources> resources,
                                   std::shared_ptr<Background> background);

}  // namespace cudats
