#pragma once

#include <string_view>

#include "generated/driver_abi.h"

namespace cudats {

// The driver functions that our own C++ calls.
struct Driver {
  static constexpr std::string_view kLibrary = "driver";

  // Throws if the opened library lacks one of them.
  explicit Driver(void* library);

  abi::cuCtxGetCurrent cuCtxGetCurrent;
  abi::cuCtxSetCurrent cuCtxSetCurrent;
  abi::cuEventQuery cuEventQuery;
  abi::cuLaunchKernel cuLaunchKernel;
  abi::cuLaunchKernelEx cuLaunchKernelEx;
};

}  // namespace cudats
