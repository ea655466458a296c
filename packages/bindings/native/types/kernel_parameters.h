#pragma once

#include <span>

#include "types/context.h"

namespace cudats {

// The sizes of a kernel's parameters, unless the library is too old to tell or knows no such
// kernel.
std::optional<std::span<size_t>> ParameterSizes(Scope scope, void* kernel);

// For a call that unloads kernels, whose handles may then come to mean others.
void ForgetKernels();

}  // namespace cudats
