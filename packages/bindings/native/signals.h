#pragma once

namespace cudats {

// Before CUDA 13.2, NVRTC takes SIGINT and SIGTERM for the length of its first compile, and gives
// Node's handlers back without their flags, after which either signal makes the process spin for
// good. This turns a loaded library's own calls of signal() into nothing.
void DisableSignalCalls(void* library);

}  // namespace cudats
