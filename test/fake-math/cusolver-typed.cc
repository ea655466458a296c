// cuSOLVER's routines that have a name for each type.
#include "cusolver.h"

using namespace fake_math;
using Handle = cusolverDnHandle_t;

// These count their workspace in elements.
template <typename T>
static Status Measure(Call& call, Handle handle, int* length) {
  call.Use(handle, kHandle);
  *length = kWorkspace / sizeof(T);
  return {};
}

#define ROUTINES(X, T, Real, orgqr, syevj)                                                         \
  Status cusolverDn##X##potrfBatched(Handle handle, cublasFillMode_t, int, T* a[], int, int* info, \
                                     int count) {                                                  \
    BEGIN(kContext);                                                                               \
    return Queue(call, handle, {{Array(a, count)}, {}, info, size_t(count)});                      \
  }                                                                                                \
  Status cusolverDn##X##orgqr##_bufferSize(Handle handle, int, int, int, const T*, int, const T*,  \
                                           int* length) {                                          \
    BEGIN(kContext);                                                                               \
    return Measure<T>(call, handle, length);                                                       \
  }                                                                                                \
  Status cusolverDn##X##orgqr(Handle handle, int m, int n, int k, T* a, int lda, const T* tau,     \
                              T* workspace, int, int* info) {                                      \
    BEGIN(kContext);                                                                               \
    return Queue(call, handle,                                                                     \
                 {{Matrix(a, m, n, lda, sizeof(T)), Array(tau, k)}, workspace, info});             \
  }                                                                                                \
  Status cusolverDn##X##syevj##_bufferSize(Handle handle, cusolverEigMode_t, cublasFillMode_t,     \
                                           int, const T*, int, const Real*, int* length,           \
                                           syevjInfo_t) {                                          \
    BEGIN(kContext);                                                                               \
    return Measure<T>(call, handle, length);                                                       \
  }                                                                                                \
  Status cusolverDn##X##syevj(Handle handle, cusolverEigMode_t, cublasFillMode_t, int n, T* a,     \
                              int lda, Real* values, T* workspace, int, int* info,                 \
                              syevjInfo_t settings) {                                              \
    BEGIN(kContext);                                                                               \
    call.Use(handle, kHandle), call.Use(settings, kSyevj);                                         \
    return Queue(call, handle, {{Array(a, lda * n), Array(values, n)}, workspace, info});          \
  }                                                                                                \
  Status cusolverDn##X##gesvdjBatched_bufferSize(Handle handle, cusolverEigMode_t, int, int,       \
                                                 const T*, int, const Real*, const T*, int,        \
                                                 const T*, int, int* length, gesvdjInfo_t, int) {  \
    BEGIN(kContext);                                                                               \
    return Measure<T>(call, handle, length);                                                       \
  }                                                                                                \
  Status cusolverDn##X##gesvdjBatched(                                                             \
      Handle handle, cusolverEigMode_t, int m, int n, T* a, int lda, Real* values, T* u, int ldu,  \
      T* v, int ldv, T* workspace, int, int* info, gesvdjInfo_t settings, int count) {             \
    BEGIN(kContext);                                                                               \
    if (m > 32 || n > 32) return CUSOLVER_STATUS_INVALID_VALUE;                                    \
    call.Use(handle, kHandle), call.Use(settings, kGesvdj);                                        \
    const std::vector memory = {Array(a, lda * n * count), Array(values, std::min(m, n) * count),  \
                                Array(u, ldu * m * count), Array(v, ldv * n * count)};             \
    return Queue(call, handle, {memory, workspace, info, size_t(count)});                          \
  }

ROUTINES(S, float, float, orgqr, syevj)
ROUTINES(D, double, double, orgqr, syevj)
ROUTINES(C, cuComplex, float, ungqr, heevj)
ROUTINES(Z, cuDoubleComplex, double, ungqr, heevj)
