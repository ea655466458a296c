// Physical memory is a file in memory, so that mappings alias, in other processes too.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "call.h"

using namespace fake;

namespace {

constexpr size_t kGranularity = 2 << 20;

struct Chunk {
  int file;
  size_t size;
  // -1 for the host.
  int device;
  bool imported;
};

Chunk& ChunkOf(CUmemGenericAllocationHandle handle) { return *reinterpret_cast<Chunk*>(handle); }

CUmemGenericAllocationHandle NewChunk(const Chunk& chunk) {
  ++state().live["chunks"];
  return reinterpret_cast<CUmemGenericAllocationHandle>(new Chunk(chunk));
}

void* Cover(CUdeviceptr address, size_t size, int protection, int flags, int file) {
  return mmap(reinterpret_cast<void*>(address), size, protection, flags, file, 0);
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  ENTER(kInit);
  *granularity = kGranularity;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t, CUdeviceptr,
                             unsigned long long) {
  ENTER(kInit);
  if (size % kGranularity) return CUDA_ERROR_INVALID_VALUE;
  void* const start = Cover(0, size + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(start);
  ++state().live["reservations"];
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t) {
  ENTER(kInit);
  if (Find(address) != state().allocations.end()) return CUDA_ERROR_INVALID_VALUE;
  --state().live["reservations"];
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties, unsigned long long) {
  ENTER(kInit);
  const CUmemLocationType type = properties->location.type;
  const int id = properties->location.id;
  const int device = type == CU_MEM_LOCATION_TYPE_DEVICE ? id : -1;
  if (size % kGranularity) return CUDA_ERROR_INVALID_VALUE;
  if (!Charge(device, size)) return CUDA_ERROR_OUT_OF_MEMORY;
  const int file = memfd_create("fake chunk", MFD_CLOEXEC);
  if (ftruncate(file, size)) return CUDA_ERROR_OUT_OF_MEMORY;
  // Where an importer finds the device.
  fchmod(file, 0601 + device);
  *handle = NewChunk({file, size, device, false});
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  ENTER(kInit);
  const Chunk& chunk = ChunkOf(handle);
  if (!chunk.imported) Charge(chunk.device, -chunk.size);
  close(chunk.file);
  delete &chunk;
  --state().live["chunks"];
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  ENTER(kInit);
  const Chunk& chunk = ChunkOf(handle);
  if (size != chunk.size) return CUDA_ERROR_NOT_SUPPORTED;
  Cover(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, chunk.file);
  (state().allocations[address] = {size, chunk.device, false}).tally = "mappings";
  ++state().live["mappings"];
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc*, size_t) {
  ENTER(kInit);
  for (const CUdeviceptr end = address + size; address < end;) {
    const auto found = Find(address);
    if (found == state().allocations.end()) return CUDA_ERROR_INVALID_VALUE;
    found->second.usable = true;
    address += found->second.size;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  ENTER(kInit);
  const auto found = Find(address);
  if (found == state().allocations.end() || found->second.size != size) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  found->second.freed = true;
  found->second.usable = false;
  Cover(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
  --state().live["mappings"];
  return CUDA_SUCCESS;
}

// A fabric handle is the number of the file, and so works only within the process.
CUresult cuMemExportToShareableHandle(void* out, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long) {
  ENTER(kInit);
  const Chunk& chunk = ChunkOf(handle);
  if (chunk.imported) return CUDA_ERROR_INVALID_VALUE;
  const bool fabric = type == CU_MEM_HANDLE_TYPE_FABRIC;
  *static_cast<int*>(out) = fabric ? chunk.file : fcntl(chunk.file, F_DUPFD_CLOEXEC, 0);
  return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shared,
                                        CUmemAllocationHandleType type) {
  ENTER(kInit);
  const int file = type == CU_MEM_HANDLE_TYPE_FABRIC ? *static_cast<int*>(shared)
                                                     : reinterpret_cast<intptr_t>(shared);
  struct stat status;
  if (fstat(file, &status) || status.st_size == 0) return CUDA_ERROR_INVALID_VALUE;
  *handle = NewChunk({fcntl(file, F_DUPFD_CLOEXEC, 0), static_cast<size_t>(status.st_size),
                      static_cast<int>(status.st_mode & 7) - 1, true});
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  ENTER(kInit);
  const int device = ChunkOf(handle).device;
  std::memset(properties, 0, sizeof *properties);
  properties->type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties->location.type =
      device < 0 ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE;
  properties->location.id = device < 0 ? 0 : device;
  return CUDA_SUCCESS;
}
