#include "support/bulk_copy.h"

#include <algorithm>

#include "support/parallel_for.h"

namespace cudats {

void CopyOnThreads(char* to, const char* from, size_t size, size_t threads,
                   void (*copy)(char*, const char*, size_t)) {
  constexpr size_t kPiece = 64 << 10;
  constexpr size_t kShare = 256 << 10;
  const size_t threadCount = std::min(threads, size / kShare);
  if (threadCount <= 1) return copy(to, from, size);
  const size_t pieces = (size + kPiece - 1) / kPiece;
  for (size_t done = 0; done < pieces;) {
    done += TimedParallelFor(pieces - done, threadCount, [&](size_t i) {
      const size_t start = (done + i) * kPiece;
      copy(to + start, from + start, std::min(kPiece, size - start));
    });
  }
}

}  // namespace cudats
