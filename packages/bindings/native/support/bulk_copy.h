#pragma once

#include <cstddef>

namespace cudats {

// A memcpy for bytes that this processor will not read next, and so had better not cache: a GPU
// reads main memory faster than a cache, and a line that is only written need not be fetched.
void CopyPastCache(char* to, const char* from, size_t size);

// Copies all the bytes with `copy`, on a thread for each 256 KiB if there are that many threads.
void CopyOnThreads(char* to, const char* from, size_t size, size_t threads,
                   void (*copy)(char*, const char*, size_t));

}  // namespace cudats
