#pragma once

#include <mutex>

#include "call/invoke.h"
#include "ownership/owned_resources.h"

// Notes a resource inside the driver call that makes or releases it. JavaScript could not: a worker
// can be terminated between any call and the next statement.
namespace cudats {

struct Binding;

// What a driver function does to a thread's resources.
struct Tracking {
  const char* function;
  enum Action : uint8_t { kMakes, kReleases, kBeginsCapture } action;
  Owned kind = Owned::kStream;
  // Which arguments give these of the resource. 0 stands for none.
  uint8_t sizeAt = 0;
  uint8_t parentAt = 0;
};

// Null if the call needs no tracking. What a call makes counts only if `isOwned`.
const Tracking* FindTracking(const char* function, bool isOwned, const OwnedResources& resources);

// The driver function that releases a kind.
const char* ReleaserOf(Owned kind);

void InvokeTracked(const Binding& binding, const Word* words, char* returned);
// The same for a function with a Lifetime.
void InvokeOnObject(const Binding& binding, const Word* words, char* returned);

// No capture begins through the bindings while this is locked. A query would end it.
std::mutex& CaptureMutex();

}  // namespace cudats
