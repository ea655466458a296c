#pragma once

#include <cusolverDn.h>

#include "call.h"

using Status = cusolverStatus_t;

constexpr auto kHandle = "cusolver handles", kParams = "cusolver params",
               kSyevj = "cusolver syevj settings", kGesvdj = "cusolver gesvdj settings";

inline Status Queue(fake_math::Call& call, cusolverDnHandle_t given, fake_math::Work work) {
  const fake_math::Object& handle = call.Use(given, kHandle);
  call.Queue(handle, handle.stream, work);
  return {};
}
