// Texture arrays and their copies, texture and surface objects, tensor maps, and OpenGL's objects.
#include <algorithm>
#include <cstring>

#include "call.h"

using namespace fake;

struct CUarray_st {
  CUDA_ARRAY3D_DESCRIPTOR description;
  // Its texels lie here, packed.
  CUdeviceptr address;
};

struct CUmipmappedArray_st {
  std::vector<CUarray> levels;
};

// A buffer has as many bytes as its name says. An image is RGBA8, 4 by 2, with two levels.
struct CUgraphicsResource_st {
  CUmipmappedArray mipmap;
  bool mapped = false;
};

static size_t RowBytes(const CUDA_ARRAY3D_DESCRIPTOR& d) {
  const int bytes = d.Format == CU_AD_FORMAT_FLOAT ? 4
                    : d.Format == CU_AD_FORMAT_HALF
                        ? 2
                        : 1 << (d.Format < 8 ? d.Format - 1 : d.Format - 8);
  return d.Width * d.NumChannels * bytes;
}

static size_t AtLeastOne(size_t extent) { return std::max<size_t>(extent, 1); }

static CUarray NewArray(const CUDA_ARRAY3D_DESCRIPTOR& d) {
  const size_t size = RowBytes(d) * AtLeastOne(d.Height) * AtLeastOne(d.Depth);
  const CUdeviceptr address = Allocate(size, current->device, true, "arrays");
  return address ? new CUarray_st{d, address} : nullptr;
}

static CUmipmappedArray NewMipmap(CUDA_ARRAY3D_DESCRIPTOR d, unsigned levels) {
  const CUmipmappedArray mipmap = new CUmipmappedArray_st;
  for (; levels > 0; --levels) {
    mipmap->levels.push_back(NewArray(d));
    d.Width = AtLeastOne(d.Width / 2);
    if (d.Height) d.Height = AtLeastOne(d.Height / 2);
    if (d.Depth && !(d.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)))
      d.Depth = AtLeastOne(d.Depth / 2);
  }
  return mipmap;
}

static CUresult Destroy(const std::vector<CUarray>& arrays) {
  for (const CUarray array : arrays) {
    if (Uncount(array->address)) Free(array->address);
  }
  return CUDA_SUCCESS;
}

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* description) {
  ENTER(kContext);
  return (*array = NewArray(*description)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuArrayDestroy(CUarray array) {
  ENTER(kContext);
  return Destroy({array});
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* description, CUarray array) {
  ENTER(kContext);
  *description = array->description;
  return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* base,
                                unsigned levels) {
  ENTER(kContext);
  *mipmap = NewMipmap(*base, levels);
  return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmap) {
  ENTER(kContext);
  return Destroy(mipmap->levels);
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray mipmap, unsigned level) {
  ENTER(kContext);
  if (level >= mipmap->levels.size()) return CUDA_ERROR_INVALID_VALUE;
  *array = mipmap->levels[level];
  return CUDA_SUCCESS;
}

namespace {

struct Rows {
  CUdeviceptr address;
  size_t pitch, perPlane;

  static Rows Of(CUarray array) {
    return {array->address, RowBytes(array->description), AtLeastOne(array->description.Height)};
  }
  CUdeviceptr At(size_t y, size_t z) const { return address + (z * perPlane + y) * pitch; }
};

}  // namespace

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* given, CUstream stream) {
  ENTER(kContext);
  const CUDA_MEMCPY3D c = *given;
  const Rows from = c.srcArray ? Rows::Of(c.srcArray) : Rows{c.srcDevice, c.srcPitch, c.srcHeight};
  const Rows to = c.dstArray ? Rows::Of(c.dstArray) : Rows{c.dstDevice, c.dstPitch, c.dstHeight};
  for (const Rows& end : {from, to}) {
    if (end.pitch < c.WidthInBytes || end.perPlane < c.Height) return CUDA_ERROR_INVALID_VALUE;
  }
  return call.Enqueue(stream, [=] {
    for (const Rows& end : {from, to}) {
      const size_t span = end.At(c.Height - 1, c.Depth - 1) + c.WidthInBytes - end.address;
      if (!state().Touch("A copy", end.address, span)) return true;
    }
    for (size_t z = 0; z < c.Depth; ++z) {
      for (size_t y = 0; y < c.Height; ++y) {
        std::memcpy(reinterpret_cast<void*>(to.At(y, z)), reinterpret_cast<void*>(from.At(y, z)),
                    c.WidthInBytes);
      }
    }
    return true;
  });
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format, unsigned, CUdevice) {
  ENTER(kInit);
  *width = 1 << 20;
  return CUDA_SUCCESS;
}

// An object's handle is an address, so that a kernel which gets a destroyed one is noticed.
static CUresult NewObject(unsigned long long* handle) {
  *handle = Allocate(1, current->device, true, "textures");
  return CUDA_SUCCESS;
}

static CUresult DestroyObject(unsigned long long handle) {
  if (Uncount(handle)) Free(handle);
  return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC*,
                           const CUDA_TEXTURE_DESC*, const CUDA_RESOURCE_VIEW_DESC*) {
  ENTER(kContext);
  return NewObject(texture);
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  ENTER(kContext);
  return DestroyObject(texture);
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC*) {
  ENTER(kContext);
  return NewObject(surface);
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  ENTER(kContext);
  return DestroyObject(surface);
}

// A map is its address and its type, and then the extents of the tensor.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* extents, const cuuint64_t*,
                                const cuuint32_t*, const cuuint32_t*, CUtensorMapInterleave,
                                CUtensorMapSwizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill) {
  ENTER(kContext);
  *map = {{reinterpret_cast<cuuint64_t>(address), type}};
  std::copy_n(extents, rank, map->opaque + 2);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  ENTER(kContext);
  map->opaque[0] = reinterpret_cast<cuuint64_t>(address);
  return CUDA_SUCCESS;
}

// OpenGL's memory can be used only between a map and an unmap, in the order of their streams.
static void SetUsable(CUgraphicsResource resource, bool usable) {
  for (const CUarray level : resource->mipmap->levels)
    state().allocations.at(level->address).usable = usable;
}

static CUresult Register(CUgraphicsResource* resource, CUmipmappedArray mipmap) {
  SetUsable(*resource = new CUgraphicsResource_st{mipmap}, false);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned room, int) {
  ENTER(kInit);
  *count = 1;
  if (room > 0) *devices = 0;
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name,
                                               unsigned) {
  ENTER(kContext);
  return Register(resource, NewMipmap({name, 0, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0}, 1));
}

extern "C" CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned, unsigned,
                                              unsigned) {
  ENTER(kContext);
  return Register(resource, NewMipmap({4, 2, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, 0}, 2));
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  ENTER(kContext);
  if (resource->mapped) state().violations.push_back("A mapped resource was unregistered");
  SetUsable(resource, true);
  return Destroy(resource->mipmap->levels);
}

static CUresult SetMapped(Call& call, CUgraphicsResource resource, bool mapped, CUstream stream) {
  if (resource->mapped == mapped) return mapped ? CUDA_ERROR_ALREADY_MAPPED : CUDA_ERROR_NOT_MAPPED;
  resource->mapped = mapped;
  return call.Enqueue(stream, [=] { return SetUsable(resource, mapped), true; });
}

CUresult cuGraphicsMapResources(unsigned, CUgraphicsResource* resources, CUstream stream) {
  ENTER(kContext);
  return SetMapped(call, *resources, true, stream);
}

CUresult cuGraphicsUnmapResources(unsigned, CUgraphicsResource* resources, CUstream stream) {
  ENTER(kContext);
  return SetMapped(call, *resources, false, stream);
}

CUresult cuGraphicsResourceGetMappedPointer(CUdeviceptr* address, size_t* size,
                                            CUgraphicsResource resource) {
  ENTER(kContext);
  *address = resource->mipmap->levels[0]->address;
  *size = resource->mipmap->levels[0]->description.Width;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedMipmappedArray(CUmipmappedArray* mipmap,
                                                   CUgraphicsResource resource) {
  ENTER(kContext);
  *mipmap = resource->mipmap;
  return CUDA_SUCCESS;
}
