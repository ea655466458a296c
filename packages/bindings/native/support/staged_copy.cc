#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <thread>

#include "background/thread_pool.h"
#include "support/support.h"
#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
// One core moves a fraction of what PCIe can. Past eight, memory bandwidth is the limit.
constexpr unsigned kMostThreads = 8;

// A copy in pieces. A helper that arrives after the last piece was taken touches no memory.
struct SharedCopy {
  void Help() {
    for (size_t start; (start = taken.fetch_add(kPieceBytes)) < length;) {
      const size_t count = std::min(kPieceBytes, length - start);
      std::memcpy(to + start, from + start, count);
      copied += count;
    }
  }

  char* to;
  const char* from;
  size_t length;
  std::atomic<size_t> taken{0};
  std::atomic<size_t> copied{0};
};

// Returns only when all is copied, so JavaScript cannot detach a buffer under the helpers.
void ParallelCopy(char* to, const char* from, size_t length) {
  static const size_t threads = std::clamp(std::thread::hardware_concurrency(), 1u, kMostThreads);
  static auto* const helpers = new ThreadPool(threads - 1);
  const auto copy = std::make_shared<SharedCopy>(to, from, length);
  try {
    for (size_t i = 1; i < std::min(threads, length / kPieceBytes); ++i) {
      helpers->Submit([copy] { copy->Help(); });
    }
  } catch (const std::exception&) {
    // With no thread to be had, this one does the rest.
  }
  copy->Help();
  while (copy->copied < length) std::this_thread::yield();
}

napi_value Copy(napi_env env, napi_callback_info info, const char* name, bool toAddress) {
  napi_value arguments[4];
  ReadArguments(env, info, name, 4, arguments);
  auto* address = static_cast<char*>(Read<kAddress>({env, name, "address"}, arguments[0]));
  const size_t offset = Read<kSize>({env, name, "offset"}, arguments[2]);
  const size_t length = Read<kSize>({env, name, "length"}, arguments[3]);
  const Site site(env, name, "the host array");
  const std::span<char> bytes = BorrowBytes(site, arguments[1]);
  if (offset > bytes.size() || length > bytes.size() - offset) {
    site.ThrowRangeError("has shrunk to " + std::to_string(bytes.size()) + " bytes");
  }
  char* window = bytes.data() + offset;
  ParallelCopy(toAddress ? address : window, toAddress ? window : address, length);
  return nullptr;
}

}  // namespace

napi_value CopyToAddress(napi_env env, napi_callback_info info) {
  return Copy(env, info, "upload", true);
}

napi_value CopyFromAddress(napi_env env, napi_callback_info info) {
  return Copy(env, info, "download", false);
}

}  // namespace cudats
