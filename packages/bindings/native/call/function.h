#pragma once

#include <array>
#include <span>

#include "background/background.h"
#include "call/caller_context.h"
#include "call/invoke.h"
#include "ownership/tracking.h"
#include "types/place.h"
#include "types/type.h"

namespace cudats {

class OutputArrays;
class Step;
struct LibraryFiles;

// What a C function's own result means.
enum class Returns : uint8_t {
  kStatus,
  // A status, of which one means "not yet".
  kQuery,
  // cuFile's pair of its own status and the driver's.
  kFileStatus,
  // cuFile's count of bytes, or a status negated, or -1 with errno.
  kByteCount,
  kValue,
  kNothing,
};

// Whether a call adds to, updates or frees the arguments that are retained under a handle. See
// FunctionDescription in api/.
struct Retention {
  enum Action : uint8_t { kNone, kKeptBy, kRefreshes, kReleases } action;
  Place handle;
  const char* family;
};

// Whether a call makes or destroys an object that a worker can own. See `destroyers` in api/.
struct Lifetime {
  enum Action : uint8_t { kNone, kMakes, kDestroys } action;
  Place handle;
  const char* destroyerSymbols;
};

// One C function, as data. The code that calls it is shared by all.
struct Function {
  const char* name;
  // The symbols that can serve, best first and separated by spaces.
  const char* symbols;
  Invoker invoke;
  std::span<const Step* const> steps;
  const OutputArrays* outputArrays;
  uint8_t arguments;
  uint8_t outputs;
  Blocks blocks;
  Returns returns;
  // A status that is no failure, or 0. Unless this is a query, the outputs are returned for it too.
  int32_t notReady;
  const Type* returnType;
  Retention retention;
  bool unloadsKernels;
  // The handle whose dedicated thread makes the call, if any. A call that creates the handle starts
  // that thread.
  Place threadHandle;
  bool startsThread;
  // The function that says whether this one takes its scalars from the host.
  const char* pointerModeSymbols;
  Lifetime lifetime;
};

struct Library {
  const char* name;
  std::span<const Function> functions;
  bool usesContext;
  bool isLarge;
  // What its functions with a Lifetime make.
  Owned objectKind;
  // The status that means an output buffer was too small, or 0.
  int32_t tooSmall;
  // The symbols of its Services, in their order.
  std::array<const char*, sizeof(Services) / sizeof(void*)> services;
};

// The generated tables of the major that this addon is built for.
std::span<const Library* const> Libraries();

// A function as found in an opened library.
struct Binding {
  const Library* library;
  const Function* function;
  CallerContext caller;
  // These belong to the environment, and are only for its thread.
  const Services* services;
  Background* background;
  // Null unless the call makes or releases something that `resources` lists.
  const Tracking* tracking;
  // It outlasts every call, even one on another thread.
  OwnedResources* resources;
  // Null unless the call makes or destroys a library's object that is listed here.
  OwnedResources* objects;

  // Set if the library is not loaded yet, and the addresses below are therefore null.
  const LibraryFiles* unloaded = nullptr;
  void* address = nullptr;
  // The function that reports the length of this one's output, if there is one.
  void* sizer = nullptr;
  void* pointerModeGetter = nullptr;
  void* destroyer = nullptr;

  // Finds the addresses in a loaded library. Returns whether it has all that are needed.
  bool Resolve(void* handle);

  void Invoke(const Word* words, char* returned) const {
    if (objects) return InvokeOnObject(*this, words, returned);
    if (tracking) return InvokeTracked(*this, words, returned);
    function->invoke(address, words, returned);
  }
};

}  // namespace cudats
