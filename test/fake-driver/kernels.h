#pragma once

#include "call.h"

struct CUlib_st {
  bool loaded = true;
};

struct CUkern_st {
  CUlibrary library;
  std::string name;
};

struct CUfunc_st {
  CUkernel kernel;
  int device;
  int sharedMemoryLimit = 48 * 1024;
};

namespace fake {

// The bytes of each argument, by the sizes that a test has declared.
std::vector<std::string> ReadArguments(CUkernel kernel, void** parameters);
// Records the launch, and queues a check of its code and of the arrays that it is given.
CUresult Run(Call& call, CUkernel kernel, Launch launch);

}  // namespace fake
