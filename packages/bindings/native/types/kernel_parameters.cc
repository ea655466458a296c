#include "types/kernel_parameters.h"

#include <atomic>

namespace cudats {
namespace {

// In both the driver and the runtime, the status for an index past the last parameter.
constexpr int32_t kInvalidValue = 1;

// The only way to count a kernel's parameters is to query until one fails, which takes microseconds
// and shows in the driver's log. So the count is cached. The sizes are queried every time.
struct ParameterCount {
  const Services* services;
  void* kernel;
  uint64_t generation;
  Services::ParameterInfo ask;
  size_t count;
};

constexpr size_t kRemembered = 251;
thread_local ParameterCount counted[kRemembered];
std::atomic<uint64_t> generation;

// Fills in `ask` and `count`, or returns false.
bool Count(ParameterCount& entry) {
  const Services& services = *entry.services;
  // Clear the error of the failed query, so that the caller does not see it.
  const bool clears = services.peekAtLastError && services.peekAtLastError() == 0;
  int32_t status = 0;
  for (const auto ask : {services.functionParameter, services.kernelParameter}) {
    if (!ask || status == kInvalidValue) continue;
    entry.ask = ask;
    entry.count = 0;
    for (size_t offset, size; (status = ask(entry.kernel, entry.count, &offset, &size)) == 0;) {
      ++entry.count;
    }
  }
  if (clears) services.clearLastError();
  return status == kInvalidValue;
}

std::optional<std::span<size_t>> Measure(Scope scope, const ParameterCount& entry) {
  auto* const sizes = reinterpret_cast<size_t*>(scope.Allocate(entry.count * 8, 8));
  for (size_t i = 0, offset; i < entry.count; ++i) {
    if (entry.ask(entry.kernel, i, &offset, &sizes[i]) != 0) return std::nullopt;
  }
  return std::span(sizes, entry.count);
}

}  // namespace

std::optional<std::span<size_t>> ParameterSizes(Scope scope, void* kernel) {
  if (!kernel) return std::nullopt;
  ParameterCount fresh{&scope.context.services, kernel, generation, nullptr, 0};
  ParameterCount& known = counted[reinterpret_cast<uintptr_t>(kernel) % kRemembered];
  if (known.kernel == kernel && known.services == fresh.services &&
      known.generation == fresh.generation) {
    if (const auto sizes = Measure(scope, known)) return sizes;
  }
  if (!Count(fresh)) return std::nullopt;
  return Measure(scope, known = fresh);
}

void ForgetKernels() { ++generation; }

}  // namespace cudats
