#include <cublasLt.h>

#include <cstring>

#include "call.h"

using namespace fake_math;
using Status = cublasStatus_t;

static constexpr auto kHandle = "cublasLt handles", kOperation = "cublasLt operations",
                      kLayout = "cublasLt layouts", kPreference = "cublasLt preferences";

static int64_t& Attribute(Object& object, int key) { return object.values[std::to_string(key)]; }

static Status Set(Object& object, int key, const void* value, size_t size) {
  if (size > sizeof(int64_t)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(Attribute(object, key) = 0), value, size);
  return {};
}

Status cublasLtCreate(cublasLtHandle_t* handle) {
  BEGIN(kContext);
  call.Create(handle, kHandle);
  return {};
}

Status cublasLtDestroy(cublasLtHandle_t handle) {
  BEGIN(kContext);
  call.Destroy(handle, kHandle);
  return {};
}

Status cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t,
                                cudaDataType_t) {
  BEGIN(kNothing);
  call.Create(operation, kOperation);
  return {};
}

Status cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                  uint64_t columns, int64_t leading) {
  BEGIN(kNothing);
  call.Create(layout, kLayout).values = {
      {"size", SizeOf(type)}, {"rows", rows}, {"columns", columns}, {"leading", leading}};
  return {};
}

Status cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  BEGIN(kNothing);
  call.Create(preference, kPreference);
  return {};
}

#define DESCRIPTOR(Name, Key, tally)                                                    \
  Status Name##SetAttribute(Name##_t object, Key key, const void* value, size_t size) { \
    BEGIN(kNothing);                                                                    \
    return Set(call.Use(object, tally), key, value, size);                              \
  }                                                                                     \
  Status Name##Destroy(Name##_t object) {                                               \
    BEGIN(kNothing);                                                                    \
    call.Destroy(object, tally);                                                        \
    return {};                                                                          \
  }

DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t, kOperation)
DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t, kLayout)
DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t, kPreference)

// The bindings ask for the pointer mode for their own checks, so it is left out of the record.
Status cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t, cublasLtMatmulDescAttributes_t,
                                      void* value, size_t size, size_t* written) {
  std::memset(value, 0, size);
  if (written) *written = size;
  return {};
}

// The algorithm relies on all the alignment that it is promised.
Status cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                      cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                      cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                      cublasLtMatmulPreference_t preference, int,
                                      cublasLtMatmulHeuristicResult_t results[], int* count) {
  BEGIN(kContext);
  call.Use(handle, kHandle);
  call.Use(operation, kOperation);
  for (const auto layout : {a, b, c, d}) call.Use(layout, kLayout);
  results[0] = {};
  results[0].workspaceSize = kWorkspace;
  for (int i = 0; i < 4; ++i) {
    const int key = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i;
    const int64_t promised = Attribute(call.Use(preference, kPreference), key);
    results[0].algo.data[i] = promised ? promised : 256;
  }
  *count = 1;
  return {};
}

Status cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t described, const void*,
                      const void* a, cublasLtMatrixLayout_t ofA, const void* b,
                      cublasLtMatrixLayout_t ofB, const void*, const void* c,
                      cublasLtMatrixLayout_t ofC, void* d, cublasLtMatrixLayout_t ofD,
                      const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t,
                      cudaStream_t stream) {
  BEGIN(kContext);
  const Object& library = call.Use(handle, kHandle);
  Work work{{}, workspace};
  const auto add = [&](const void* start, cublasLtMatrixLayout_t given) {
    Object& layout = call.Use(given, kLayout);
    auto& of = layout.values;
    const int64_t count = Attribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
    const int64_t stride = Attribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    call.Expect(uintptr_t(start) % algorithm->data[work.memory.size()] == 0,
                "got less alignment than was promised");
    Span span = Matrix(start, of["rows"], of["columns"], of["leading"], of["size"]);
    if (count > 1) span.bytes += (count - 1) * stride * of["size"];
    work.memory.push_back(span);
  };
  add(a, ofA), add(b, ofB), add(c, ofC), add(d, ofD);
  Object& operation = call.Use(described, kOperation);
  if (Attribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE) & CUBLASLT_EPILOGUE_BIAS) {
    auto& of = call.Use(ofD, kLayout).values;
    const int64_t bias = Attribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    work.memory.push_back({reinterpret_cast<void*>(bias), size_t(of["rows"] * of["size"])});
  }
  call.Queue(library, stream, work);
  return {};
}
