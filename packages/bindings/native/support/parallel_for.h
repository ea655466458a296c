#pragma once

#include <cstddef>
#include <functional>

namespace cudats {

// Calls `piece(0)`, `piece(1)`… up to `count` on up to `threads` threads, including the caller, and
// returns how many ran. No piece starts after half a millisecond, so the event loop is not held up.
// None is running when it returns, so JavaScript cannot detach a buffer that a thread is using.
size_t TimedParallelFor(size_t count, size_t threads, const std::function<void(size_t)>& piece);

}  // namespace cudats
