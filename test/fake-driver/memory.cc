#include <sys/mman.h>

#include <cstring>

#include "call.h"

using namespace fake;

struct CUmemPoolHandle_st {
  int device;
  cuuint64_t maxSize;
  cuuint64_t releaseThreshold = 0;
};

static size_t used[kDevices];

static void* At(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

static CUdeviceptr Allocate(size_t size, int device, bool usable) {
  if (device >= 0 && size > kDeviceMemory - used[device]) return 0;
  const auto address = reinterpret_cast<uintptr_t>(mmap(
      nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  state().allocations[address] = {size, device, usable};
  ++state().live[device < 0 ? "pinned" : "allocations"];
  if (device >= 0) used[device] += size;
  return address;
}

// As in a real pool, memory can be promised again as soon as its free is queued.
static void Uncount(CUdeviceptr address) {
  const Allocation& allocation = state().allocations.at(address);
  used[allocation.device] -= allocation.size;
}

static bool Free(CUdeviceptr address) {
  if (!state().Touch("A free", address, 1)) return true;
  Allocation& allocation = state().allocations.at(address);
  allocation.usable = false;
  madvise(At(address), allocation.size, MADV_DONTNEED);
  --state().live["allocations"];
  return true;
}

// Both ends must be the driver's: an asynchronous copy of ordinary memory would block its caller.
static CUresult Copy(Call& call, CUstream stream, uintptr_t to, uintptr_t from, size_t size) {
  return call.Enqueue(stream, [=] {
    if (state().Touch("A copy", to, size) && state().Touch("A copy", from, size)) {
      std::memcpy(At(to), At(from), size);
    }
    return true;
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  ENTER(kContext);
  *free = kDeviceMemory - used[current->device];
  *total = kDeviceMemory;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  ENTER(kContext);
  *address = Allocate(size, current->device, true);
  return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER(kContext);
  Uncount(address);
  Free(address);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned) {
  ENTER(kContext);
  *address = At(Allocate(size, -1, true));
  return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  ENTER(kInit);
  CUmemPoolProps expected;
  std::memset(&expected, 0, sizeof expected);
  expected.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  expected.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  expected.location.id = properties->location.id;
  expected.maxSize = properties->maxSize;
  if (std::memcmp(&expected, properties, sizeof expected)) return CUDA_ERROR_INVALID_VALUE;
  *pool = new CUmemPoolHandle_st{properties->location.id, properties->maxSize};
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  ENTER(kInit);
  static CUmemPoolHandle_st pools[kDevices] = {{0, 0}, {1, 0}};
  *pool = &pools[device];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) {
  ENTER(kInit);
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  ENTER(kInit);
  if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return CUDA_ERROR_INVALID_VALUE;
  pool->releaseThreshold = *static_cast<cuuint64_t*>(value);
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  ENTER(kInit);
  if (attribute == CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC) {
    *static_cast<int*>(value) = 1;
  } else {
    // The other attributes show the size that the pool was made with.
    *static_cast<cuuint64_t*>(value) =
        attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? pool->releaseThreshold : pool->maxSize;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* out, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  ENTER(kContext);
  if (pool->device != current->device) return CUDA_ERROR_INVALID_VALUE;
  const CUdeviceptr address = *out = Allocate(size, pool->device, false);
  if (!address) return CUDA_ERROR_OUT_OF_MEMORY;
  return call.Enqueue(stream, [=] { return state().allocations.at(address).usable = true; });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER(kContext);
  Uncount(address);
  return call.Enqueue(stream, [=] { return Free(address); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  ENTER(kContext);
  if (state().Touch("A copy", to, size)) std::memcpy(At(to), from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  ENTER(kContext);
  if (state().Touch("A copy", from, size)) std::memcpy(to, At(from), size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ENTER(kContext);
  return Copy(call, stream, to, reinterpret_cast<uintptr_t>(from), size);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER(kContext);
  return Copy(call, stream, reinterpret_cast<uintptr_t>(to), from, size);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER(kContext);
  return Copy(call, stream, to, from, size);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ENTER(kContext);
  return call.Enqueue(stream, [=] {
    if (state().Touch("A fill", to, size)) std::memset(At(to), value, size);
    return true;
  });
}
