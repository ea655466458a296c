#include <cufftXt.h>

#include "call.h"

using namespace fake_math;
using Status = cufftResult;

static constexpr auto kPlan = "cufft plans";

Status cufftCreate(cufftHandle* plan) {
  BEGIN(kContext);
  call.Create(plan, kPlan).values["allocates"] = true;
  return {};
}

Status cufftDestroy(cufftHandle plan) {
  BEGIN(kContext);
  call.Destroy(plan, kPlan);
  return {};
}

Status cufftSetAutoAllocation(cufftHandle plan, int allocates) {
  BEGIN(kNothing);
  call.Use(plan, kPlan).values["allocates"] = allocates;
  return {};
}

Status cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  BEGIN(kNothing);
  call.Use(plan, kPlan).stream = stream;
  return {};
}

Status cufftSetWorkArea(cufftHandle plan, void* area) {
  BEGIN(kNothing);
  call.Use(plan, kPlan).values["area"] = reinterpret_cast<int64_t>(area);
  return {};
}

Status cufftXtMakePlanMany(cufftHandle handle, int rank, long long* lengths, long long* inExtents,
                           long long inStride, long long inDistance, cudaDataType inType,
                           long long* outExtents, long long outStride, long long outDistance,
                           cudaDataType outType, long long count, size_t* workSize, cudaDataType) {
  BEGIN(kContext);
  Object& plan = call.Use(handle, kPlan);
  const size_t in = SizeOf(inType), out = SizeOf(outType);
  // To the end of the last element. The complex side of a real transform has only half of them.
  const auto bytes = [&](long long* extents, long long stride, long long distance, size_t size) {
    long long last = 0;
    for (int i = 0; i < rank; ++i) {
      const bool isHalved = i == rank - 1 && size > std::min(in, out);
      last = last * extents[i] + (isHalved ? lengths[i] / 2 : lengths[i] - 1);
    }
    return ((count - 1) * distance + last * stride + 1) * size;
  };
  plan.values["input"] = bytes(inExtents, inStride, inDistance, in);
  plan.values["output"] = bytes(outExtents, outStride, outDistance, out);
  plan.values["alignment"] = std::max(in, out);
  *workSize = kWorkspace;
  return {};
}

Status cufftXtExec(cufftHandle handle, void* input, void* output, int) {
  BEGIN(kContext);
  Object& plan = call.Use(handle, kPlan);
  auto& of = plan.values;
  if (!of["input"]) return CUFFT_INVALID_PLAN;
  if ((uintptr_t(input) | uintptr_t(output)) % of["alignment"]) return CUFFT_INVALID_VALUE;
  Work work{{{input, size_t(of["input"])}, {output, size_t(of["output"])}}};
  if (!of["allocates"]) work.workspace = reinterpret_cast<void*>(of["area"]);
  call.Queue(plan, plan.stream, work);
  return {};
}
