#pragma once

#include <span>

#include "types/context.h"

namespace cudats {

// The sizes of a kernel's parameters, unless the library is too old to tell or knows no such
// kernel.
std::optional<std::span<size_t>> ParameterSizes(Scope scope, void* kernel);

// Clears the cached counts. Call it when kernels are unloaded, since their handles may be reused.
void ForgetKernels();

}  // namespace cudats
