// Green contexts. For these a device has 36 multiprocessors, which by default split in eights.
#include "green.h"

#include <algorithm>

#include "call.h"

using namespace fake;

struct CUdevResourceDesc_st {
  std::vector<CUdevResource> resources;
};

namespace {

constexpr unsigned kMultiprocessors = 36, kAlignment = 8;

CUdevResource Multiprocessors(unsigned count) {
  CUdevResource resource = {};
  resource.type = count ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID;
  resource.sm.smCount = count;
  return resource;
}

CUresult Describe(CUdevResource* resource, CUdevResourceType type, unsigned count) {
  *resource = Multiprocessors(count);
  if (type == CU_DEV_RESOURCE_TYPE_SM) return CUDA_SUCCESS;
#if CUDA_VERSION >= 13010
  resource->type = type;
  resource->wqConfig = {0, 8, CU_WORKQUEUE_SCOPE_DEVICE_CTX};
  return CUDA_SUCCESS;
#else
  return CUDA_ERROR_INVALID_RESOURCE_TYPE;
#endif
}

}  // namespace

CUgreenCtx fake::Use(CUgreenCtx green) {
  if (green->destroyed) state().violations.push_back("A destroyed green context was used");
  return green;
}

CUresult cuDeviceGetDevResource(CUdevice, CUdevResource* resource, CUdevResourceType type) {
  ENTER(kInit);
  return Describe(resource, type, kMultiprocessors);
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx green, CUdevResource* resource,
                                  CUdevResourceType type) {
  ENTER(kInit);
  const auto found = std::ranges::find(Use(green)->resources, type, &CUdevResource::type);
  if (found == green->resources.end()) return Describe(resource, type, 0);
  *resource = *found;
  return CUDA_SUCCESS;
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* result, unsigned* groups,
                                     const CUdevResource* input, CUdevResource* remainder,
                                     unsigned flags, unsigned least) {
  ENTER(kInit);
  const unsigned step = flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING ? 2 : kAlignment;
  const unsigned size = (least + step - 1) / step * step;
  *groups = std::min(*groups, input->sm.smCount / size);
  if (*groups == 0) return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
  std::fill_n(result, *groups, Multiprocessors(size));
  *remainder = Multiprocessors(input->sm.smCount - *groups * size);
  return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13010
CUresult cuDevSmResourceSplit(CUdevResource* result, unsigned count, const CUdevResource* input,
                              CUdevResource* remainder, unsigned,
                              CU_DEV_SM_RESOURCE_GROUP_PARAMS* groups) {
  ENTER(kInit);
  unsigned left = input->sm.smCount;
  for (unsigned i = 0; i < count; ++i) {
    auto& group = groups[i];
    const unsigned run = group.coscheduledSmCount ? group.coscheduledSmCount : kAlignment;
    const unsigned step = group.flags & CU_DEV_SM_RESOURCE_GROUP_BACKFILL ? 2 : run;
    if (group.smCount == 0) group.smCount = left / step * step;
    if (group.smCount < run || group.smCount > left || group.smCount % step) {
      return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    }
    left -= group.smCount;
    result[i] = Multiprocessors(group.smCount);
    result[i].sm = {group.smCount, run, std::max(run, group.preferredCoscheduledSmCount),
                    group.flags};
  }
  *remainder = Multiprocessors(left);
  return CUDA_SUCCESS;
}
#endif

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description, CUdevResource* resources,
                                   unsigned count) {
  ENTER(kInit);
  std::vector<CUdevResource> merged = {Multiprocessors(0)};
  for (unsigned i = 0; i < count; ++i) {
    if (resources[i].type != CU_DEV_RESOURCE_TYPE_SM)
      merged.push_back(resources[i]);
    else
      merged[0] = Multiprocessors(merged[0].sm.smCount + resources[i].sm.smCount);
  }
  *description = new CUdevResourceDesc_st{merged};
  return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc description, CUdevice device,
                          unsigned) {
  ENTER(kInit);
  *green = new CUgreenCtx_st{{device}, description->resources};
  ++state().live["green contexts"];
  return CUDA_SUCCESS;
}

CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  ENTER(kInit);
  Use(green)->destroyed = true;
  if (green->streams > 0) state().violations.push_back("A green context went before its streams");
  --state().live["green contexts"];
  return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green) {
  ENTER(kInit);
  *context = &Use(green)->context;
  return CUDA_SUCCESS;
}
