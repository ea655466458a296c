#include <cusparse.h>

#include "call.h"

using namespace fake_math;
using Status = cusparseStatus_t;
using Handle = cusparseHandle_t;

static constexpr auto kHandle = "cusparse handles", kSparse = "cusparse sparse matrices",
                      kVector = "cusparse vectors", kDense = "cusparse dense matrices";

Status cusparseCreate(Handle* handle) {
  BEGIN(kContext);
  call.Create(handle, kHandle);
  return {};
}

Status cusparseSetStream(Handle handle, cudaStream_t stream) {
  BEGIN(kNothing);
  call.Use(handle, kHandle).stream = stream;
  return {};
}

// The bindings ask this for their own checks, so it is left out of the record.
Status cusparseGetPointerMode(Handle, cusparsePointerMode_t* mode) {
  *mode = CUSPARSE_POINTER_MODE_HOST;
  return {};
}

static Status Describe(Object& object, int64_t rows, int64_t columns, std::vector<Span> memory) {
  object.values = {{"rows", rows}, {"columns", columns}};
  object.memory = memory;
  return {};
}

Status cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns, int64_t count,
                         void* offsets, void* indices, void* values, cusparseIndexType_t,
                         cusparseIndexType_t, cusparseIndexBase_t, cudaDataType type) {
  BEGIN(kNothing);
  return Describe(call.Create(matrix, kSparse), rows, columns,
                  {{offsets, (rows + 1) * sizeof(int)},
                   {indices, count * sizeof(int)},
                   {values, count * SizeOf(type)}});
}

Status cusparseCreateDnVec(cusparseDnVecDescr_t* vector, int64_t length, void* values,
                           cudaDataType type) {
  BEGIN(kNothing);
  return Describe(call.Create(vector, kVector), length, 1, {{values, length * SizeOf(type)}});
}

Status cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                           int64_t leading, void* values, cudaDataType type,
                           cusparseOrder_t order) {
  BEGIN(kNothing);
  const Span span = order == CUSPARSE_ORDER_COL
                        ? Matrix(values, rows, columns, leading, SizeOf(type))
                        : Matrix(values, columns, rows, leading, SizeOf(type));
  return Describe(call.Create(matrix, kDense), rows, columns, {span});
}

#define DESTROY(Name, T, tally, needs)     \
  Status cusparseDestroy##Name(T object) { \
    BEGIN(needs);                          \
    call.Destroy(object, tally);           \
    return {};                             \
  }

DESTROY(, Handle, kHandle, kContext)
DESTROY(SpMat, cusparseConstSpMatDescr_t, kSparse, kNothing)
DESTROY(DnVec, cusparseConstDnVecDescr_t, kVector, kNothing)
DESTROY(DnMat, cusparseConstDnMatDescr_t, kDense, kNothing)

static Status Measure(Call& call, Handle handle, size_t* bytes) {
  call.Use(handle, kHandle);
  *bytes = kWorkspace;
  return {};
}

static Status Multiply(Call& call, const Object& handle, cusparseOperation_t operation, Object& a,
                       Object& b, Object& c, void* workspace) {
  int64_t rows = a.values["rows"], columns = a.values["columns"];
  if (operation != CUSPARSE_OPERATION_NON_TRANSPOSE) std::swap(rows, columns);
  if (columns != b.values["rows"] || rows != c.values["rows"] ||
      b.values["columns"] != c.values["columns"]) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  Work work{.memory = a.memory, .workspace = workspace, .needsHandle = false};
  for (const Object* dense : {&b, &c}) work.memory.push_back(dense->memory.at(0));
  call.Queue(handle, handle.stream, work);
  return {};
}

Status cusparseSpMV_bufferSize(Handle handle, cusparseOperation_t, const void*,
                               cusparseConstSpMatDescr_t, cusparseConstDnVecDescr_t, const void*,
                               cusparseDnVecDescr_t, cudaDataType, cusparseSpMVAlg_t,
                               size_t* bytes) {
  BEGIN(kContext);
  return Measure(call, handle, bytes);
}

Status cusparseSpMV(Handle given, cusparseOperation_t operation, const void*,
                    cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void*,
                    cusparseDnVecDescr_t y, cudaDataType, cusparseSpMVAlg_t, void* workspace) {
  BEGIN(kContext);
  const Object& handle = call.Use(given, kHandle);
  return Multiply(call, handle, operation, call.Use(a, kSparse), call.Use(x, kVector),
                  call.Use(y, kVector), workspace);
}

Status cusparseSpMM_bufferSize(Handle handle, cusparseOperation_t, cusparseOperation_t, const void*,
                               cusparseConstSpMatDescr_t, cusparseConstDnMatDescr_t, const void*,
                               cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t,
                               size_t* bytes) {
  BEGIN(kContext);
  return Measure(call, handle, bytes);
}

Status cusparseSpMM(Handle given, cusparseOperation_t operation, cusparseOperation_t, const void*,
                    cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b, const void*,
                    cusparseDnMatDescr_t c, cudaDataType, cusparseSpMMAlg_t, void* workspace) {
  BEGIN(kContext);
  const Object& handle = call.Use(given, kHandle);
  return Multiply(call, handle, operation, call.Use(a, kSparse), call.Use(b, kDense),
                  call.Use(c, kDense), workspace);
}
