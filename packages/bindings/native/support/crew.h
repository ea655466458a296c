#pragma once

#include <cstddef>
#include <functional>

namespace cudats {

// Does pieces 0, 1, 2… of `count` on up to `threads` threads, the caller's among them, and returns
// how many it did. After half a millisecond no further piece is begun, and none is running when
// it returns: JavaScript can then neither be kept waiting nor detach a buffer under a helper.
size_t WorkBriefly(size_t count, size_t threads, const std::function<void(size_t)>& piece);

}  // namespace cudats
