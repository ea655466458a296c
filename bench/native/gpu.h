// What the C contenders on a GPU have in common.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "serve.h"

class Gpu {
 public:
  explicit Gpu(const char* cubin) {
    CUdevice device;
    CUcontext context;
    CUmemoryPool pool;
    uint64_t keepEverything = UINT64_MAX;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module_, cubin));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuDeviceGetDefaultMemPool(&pool, device));
    CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keepEverything));
    count_ = Allocate(4);
  }

  CUfunction Kernel(const std::string& name) const {
    CUfunction kernel;
    CHECK(cuModuleGetFunction(&kernel, module_, name.c_str()));
    return kernel;
  }

  CUdeviceptr Allocate(size_t bytes) const {
    CUdeviceptr address;
    CHECK(cuMemAlloc(&address, bytes));
    return address;
  }

  template <typename... Arguments>
  void Launch(CUfunction kernel, unsigned grid, Arguments... arguments) const {
    void* parameters[] = {&arguments..., nullptr};
    CHECK(cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, parameters, nullptr));
  }

  // Runs one of the kernels that prepare and check.
  template <typename... Arguments>
  void Help(const char* name, Arguments... arguments) const {
    Launch(Kernel(name), 128, static_cast<uint64_t>(arguments)...);
  }

  void Sync() const { CHECK(cuStreamSynchronize(stream)); }

  // The kernels that have counted themselves since the last time.
  unsigned Count() const {
    unsigned count;
    Help("takeCount", count_);
    CHECK(cuMemcpyDtoHAsync(&count, count_, sizeof count, stream));
    Sync();
    return count;
  }

  CUstream stream;

 private:
  CUmodule module_;
  CUdeviceptr count_;
};
