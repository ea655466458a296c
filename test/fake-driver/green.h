#pragma once

#include "state.h"

struct CUgreenCtx_st {
  CUctx_st context;
  // Its multiprocessors, and then its work queues if it was given any.
  std::vector<CUdevResource> resources;
  int streams = 0;
  bool destroyed = false;
};

namespace fake {

CUcontext PrimaryContext(int device);
// Notes a violation if it has been destroyed.
CUgreenCtx Use(CUgreenCtx green);

}  // namespace fake
