#include "background/library_calls.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace cudats {
namespace {

std::atomic<int> running = 0;

void WaitOrExit(int status, void*) {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 2s;
  while (running > 0) {
    if (std::chrono::steady_clock::now() > end) {
      std::fflush(nullptr);
      _exit(status);
    }
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace

void BeginLibraryCall() { ++running; }

void EndLibraryCall() { --running; }

void GuardExitAgainstLibraryCalls() {
  if (running > 0) on_exit(WaitOrExit, nullptr);
}

}  // namespace cudats
