// cuSOLVER's objects, and its routines that take the type as an argument.
#include "cusolver.h"

using namespace fake_math;
using Handle = cusolverDnHandle_t;
using Params = cusolverDnParams_t;
using Type = cudaDataType;

#define OBJECT(Name, T, tally, needs)        \
  Status cusolverDnCreate##Name(T* object) { \
    BEGIN(needs);                            \
    call.Create(object, tally);              \
    return {};                               \
  }                                          \
  Status cusolverDnDestroy##Name(T object) { \
    BEGIN(needs);                            \
    call.Destroy(object, tally);             \
    return {};                               \
  }

OBJECT(, Handle, kHandle, kContext)
OBJECT(Params, Params, kParams, kNothing)
OBJECT(SyevjInfo, syevjInfo_t, kSyevj, kNothing)
OBJECT(GesvdjInfo, gesvdjInfo_t, kGesvdj, kNothing)

Status cusolverDnSetStream(Handle handle, cudaStream_t stream) {
  BEGIN(kNothing);
  call.Use(handle, kHandle).stream = stream;
  return {};
}

#define BUFFER_SIZE(name, ...)                                                           \
  Status cusolverDnX##name##_bufferSize(Handle handle, Params params, __VA_ARGS__, Type, \
                                        size_t* onDevice, size_t* onHost) {              \
    BEGIN(kContext);                                                                     \
    call.Use(handle, kHandle), call.Use(params, kParams);                                \
    *onDevice = kWorkspace, *onHost = 16;                                                \
    return {};                                                                           \
  }

BUFFER_SIZE(getrf, int64_t, int64_t, Type, const void*, int64_t)
BUFFER_SIZE(potrf, cublasFillMode_t, int64_t, Type, const void*, int64_t)
BUFFER_SIZE(geqrf, int64_t, int64_t, Type, const void*, int64_t, Type, const void*)
BUFFER_SIZE(syevd, cusolverEigMode_t, cublasFillMode_t, int64_t, Type, const void*, int64_t, Type,
            const void*)
BUFFER_SIZE(gesvd, signed char, signed char, int64_t, int64_t, Type, const void*, int64_t, Type,
            const void*, Type, const void*, int64_t, Type, const void*, int64_t)
BUFFER_SIZE(gesvdp, cusolverEigMode_t, int, int64_t, int64_t, Type, const void*, int64_t, Type,
            const void*, Type, const void*, int64_t, Type, const void*, int64_t)

static Status Queue(Call& call, Handle handle, Params params, Work work) {
  call.Use(handle, kHandle), call.Use(params, kParams);
  return Queue(call, handle, work);
}

Status cusolverDnXgetrf(Handle handle, Params params, int64_t m, int64_t n, Type type, void* a,
                        int64_t lda, int64_t* pivots, Type, void* workspace, size_t, void*, size_t,
                        int* info) {
  BEGIN(kContext);
  const Span matrix = Matrix(a, m, n, lda, SizeOf(type));
  return Queue(call, handle, params, {{matrix, Array(pivots, std::min(m, n))}, workspace, info});
}

Status cusolverDnXpotrf(Handle handle, Params params, cublasFillMode_t, int64_t n, Type type,
                        void* a, int64_t lda, Type, void* workspace, size_t, void*, size_t,
                        int* info) {
  BEGIN(kContext);
  return Queue(call, handle, params, {{Matrix(a, n, n, lda, SizeOf(type))}, workspace, info});
}

Status cusolverDnXgeqrf(Handle handle, Params params, int64_t m, int64_t n, Type type, void* a,
                        int64_t lda, Type, void* tau, Type, void* workspace, size_t, void*, size_t,
                        int* info) {
  BEGIN(kContext);
  const Span matrix = Matrix(a, m, n, lda, SizeOf(type));
  const Span factors = {tau, std::min(m, n) * SizeOf(type)};
  return Queue(call, handle, params, {{matrix, factors}, workspace, info});
}

Status cusolverDnXsyevd(Handle handle, Params params, cusolverEigMode_t, cublasFillMode_t,
                        int64_t n, Type type, void* a, int64_t lda, Type real, void* values, Type,
                        void* workspace, size_t, void*, size_t, int* info) {
  BEGIN(kContext);
  const Span matrix = Matrix(a, n, n, lda, SizeOf(type));
  return Queue(call, handle, params, {{matrix, {values, n * SizeOf(real)}}, workspace, info});
}

Status cusolverDnXgesvd(Handle handle, Params params, signed char left, signed char right,
                        int64_t m, int64_t n, Type type, void* a, int64_t lda, Type real,
                        void* values, Type, void* u, int64_t ldu, Type, void* vh, int64_t ldvh,
                        Type, void* workspace, size_t, void*, size_t, int* info) {
  BEGIN(kContext);
  if (m < n) return CUSOLVER_STATUS_INVALID_VALUE;
  Work work{{Matrix(a, m, n, lda, SizeOf(type)), {values, n * SizeOf(real)}}, workspace, info};
  if (left != 'N') work.memory.push_back(Matrix(u, m, left == 'A' ? m : n, ldu, SizeOf(type)));
  if (right != 'N') work.memory.push_back(Matrix(vh, n, n, ldvh, SizeOf(type)));
  return Queue(call, handle, params, work);
}

// A test sets its perturbation as the `info` of "perturbation".
Status cusolverDnXgesvdp(Handle handle, Params params, cusolverEigMode_t, int isReduced, int64_t m,
                         int64_t n, Type type, void* a, int64_t lda, Type real, void* values, Type,
                         void* u, int64_t ldu, Type, void* v, int64_t ldv, Type, void* workspace,
                         size_t, void*, size_t, int* info, double* perturbation) {
  BEGIN(kContext);
  const std::vector<int> given = TakeInfo("perturbation", 1);
  *perturbation = given.empty() ? 0 : given[0];
  const size_t size = SizeOf(type);
  const std::vector<Span> memory = {Matrix(a, m, n, lda, size),
                                    {values, n * SizeOf(real)},
                                    Matrix(u, m, isReduced ? n : m, ldu, size),
                                    Matrix(v, n, n, ldv, size)};
  return Queue(call, handle, params, {memory, workspace, info});
}
