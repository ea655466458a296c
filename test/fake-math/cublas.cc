// A kernel fills a batch's array of pointers, and none runs. So only that array is checked.
#include <cublas_v2.h>

#include "call.h"

using namespace fake_math;
using Status = cublasStatus_t;

static constexpr auto kHandle = "cublas handles";

Status cublasCreate(cublasHandle_t* handle) {
  BEGIN(kContext);
  call.Create(handle, kHandle);
  return {};
}

Status cublasDestroy(cublasHandle_t handle) {
  BEGIN(kContext);
  call.Destroy(handle, kHandle);
  return {};
}

Status cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  BEGIN(kNothing);
  call.Use(handle, kHandle).stream = stream;
  return {};
}

// The bindings ask this for their own checks, so it is left out of the record.
Status cublasGetPointerMode(cublasHandle_t, cublasPointerMode_t* mode) {
  *mode = CUBLAS_POINTER_MODE_HOST;
  return {};
}

static Status Queue(Call& call, cublasHandle_t given, Work work) {
  const Object& handle = call.Use(given, kHandle);
  call.Queue(handle, handle.stream, work);
  return {};
}

#define ROUTINES(X, T)                                                                         \
  Status cublas##X##getrfBatched(cublasHandle_t handle, int n, T* const a[], int, int* pivots, \
                                 int* info, int count) {                                       \
    BEGIN(kContext);                                                                           \
    return Queue(call, handle,                                                                 \
                 {{Array(a, count), Array(pivots, n * count)}, {}, info, size_t(count)});      \
  }                                                                                            \
  Status cublas##X##trsm_v2(cublasHandle_t handle, cublasSideMode_t, cublasFillMode_t,         \
                            cublasOperation_t, cublasDiagType_t, int m, int n, const T*,       \
                            const T* a, int lda, T* b, int ldb) {                              \
    BEGIN(kContext);                                                                           \
    return Queue(call, handle,                                                                 \
                 {{Matrix(a, m, m, lda, sizeof(T)), Matrix(b, m, n, ldb, sizeof(T))}});        \
  }                                                                                            \
  Status cublas##X##trsmBatched(cublasHandle_t handle, cublasSideMode_t, cublasFillMode_t,     \
                                cublasOperation_t, cublasDiagType_t, int, int, const T*,       \
                                const T* const a[], int, T* const b[], int, int count) {       \
    BEGIN(kContext);                                                                           \
    return Queue(call, handle, {{Array(a, count), Array(b, count)}});                          \
  }

ROUTINES(S, float)
ROUTINES(D, double)
ROUTINES(C, cuComplex)
ROUTINES(Z, cuDoubleComplex)
