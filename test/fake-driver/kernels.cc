#include <cstring>

#include "call.h"

using namespace fake;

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

CUresult cuLibraryLoadData(CUlibrary* library, const void*, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  ENTER(kInit);
  *library = new CUlib_st;
  ++state().live["libraries"];
  return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
  ENTER(kInit);
  if (!library->loaded) state().violations.push_back("A library was unloaded twice");
  library->loaded = false;
  --state().live["libraries"];
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  ENTER(kInit);
  *kernel = new CUkern_st{library, name};
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  ENTER(kContext);
  *function = new CUfunc_st{kernel, current->device};
  return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  ENTER(kInit);
  const std::vector<size_t>& sizes = state().parameterSizes[kernel->name];
  if (index >= sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = 64 * index;
  *size = sizes[index];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  ENTER(kContext);
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 512
           : attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
               ? function->sharedMemoryLimit
               : 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER(kContext);
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  function->sharedMemoryLimit = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedMemory,
                        CUstream stream, void** parameters, void**) {
  ENTER(kContext);
  if (function->device != current->device) return CUDA_ERROR_INVALID_HANDLE;
  if (static_cast<int>(sharedMemory) > function->sharedMemoryLimit) return CUDA_ERROR_INVALID_VALUE;

  const CUkernel kernel = function->kernel;
  Launch& launch = state().launches.emplace_back(Launch{
      kernel->name, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedMemory, stream, {}});
  std::vector<uintptr_t> arrays;
  for (const size_t size : state().parameterSizes[kernel->name]) {
    const char* value = static_cast<const char*>(*parameters++);
    launch.parameters.emplace_back(value, size);
    uintptr_t address = 0;
    if (size == sizeof address) std::memcpy(&address, value, size);
    if (state().allocations.contains(address)) arrays.push_back(address);
  }
  return call.Enqueue(stream, [=] {
    if (!kernel->library->loaded) state().violations.push_back("An unloaded kernel ran");
    for (const uintptr_t address : arrays) state().Touch("A kernel", address, 1);
    return true;
  });
}
