// The benchmark's cases on the bare driver API, written as a C programmer would.
// Usage: baseline <cubin>. Each line "<case> <calls>" is answered with nanoseconds per call, and
// the line "result 0" with y[0].
#include <cuda.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                             \
  if (const CUresult status = call) {                           \
    std::fprintf(stderr, "%s failed with %d\n", #call, status); \
    std::exit(1);                                               \
  }

template <typename Call>
static double NanosecondsPerCall(int calls, Call call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / calls;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction nothing, saxpy;
  CUstream stream;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoad(&module, argv[1]));
  CHECK(cuModuleGetFunction(&nothing, module, "nothing"));
  CHECK(cuModuleGetFunction(&saxpy, module, "saxpy"));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

  constexpr unsigned kOneAsFloat = 0x3f800000;
  float a = 1;
  size_t n = 256;
  CUdeviceptr x, y;
  CHECK(cuMemAlloc(&x, n * sizeof(float)));
  CHECK(cuMemAlloc(&y, n * sizeof(float)));
  CHECK(cuMemsetD32Async(x, kOneAsFloat, n, stream));
  CHECK(cuMemsetD32Async(y, 0, n, stream));

  const auto launchNothing = [&] {
    CHECK(cuLaunchKernel(nothing, 1, 1, 1, 256, 1, 1, 0, stream, nullptr, nullptr));
  };
  const auto launchSaxpy = [&](unsigned grid = 1) {
    void* parameters[] = {&a, &x, &y, &n};
    CHECK(cuLaunchKernel(saxpy, grid, 1, 1, 256, 1, 1, 0, stream, parameters, nullptr));
  };
  const auto launchAndWait = [&] {
    launchSaxpy();
    CHECK(cuStreamSynchronize(stream));
  };

  char name[32];
  for (int calls; std::scanf("%31s %d", name, &calls) == 2;) {
    double answer;
    if (!std::strcmp(name, "launchNothing")) {
      answer = NanosecondsPerCall(calls, launchNothing);
    } else if (!std::strcmp(name, "launchSaxpy")) {
      answer = NanosecondsPerCall(calls, launchSaxpy);
    } else if (!std::strcmp(name, "launchVaried")) {
      answer = NanosecondsPerCall(calls, [&, i = 0]() mutable { launchSaxpy(1 + i++ % 2); });
    } else if (!std::strcmp(name, "launchAndWait")) {
      answer = NanosecondsPerCall(calls, launchAndWait);
    } else if (!std::strcmp(name, "result")) {
      float first;
      CHECK(cuMemcpyDtoH(&first, y, sizeof first));
      answer = first;
    } else {
      return 2;
    }
    CHECK(cuStreamSynchronize(stream));
    std::printf("%f\n", answer);
    std::fflush(stdout);
  }
}
