#pragma once

#include <napi.h>

#include <span>

namespace cudats {

enum class Blocks : uint8_t { kNo, kOnCpu, kOnGpu };

// What is particular to one C function. The code that calls it is shared by all of its shape.
struct Function {
  const char* name;
  // The symbols that can serve, best first and separated by spaces.
  const char* symbols;
  const char* sizerSymbols;
  const char* const* parameters;
  napi_callback call;
  napi_callback callAsync;
  Blocks blocks;
  // The status that means "not yet" to a query, or 0.
  int32_t notReady;
};

struct Library {
  const char* name;
  std::span<const Function> functions;
};

// The generated tables of the major that this addon is built for.
std::span<const Library> Libraries();

// A function as found in an opened library.
struct Binding {
  const Library* library;
  const Function* function;
  void* address;
  // The function that reports the length of this one's output, if there is one.
  void* sizer;
};

}  // namespace cudats
