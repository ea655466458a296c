// The cases of src/suites/calls.ts on the bare driver API. Usage: calls <cubin>
#include <array>
#include <numeric>
#include <utility>

#include "gpu.h"

namespace {

constexpr unsigned kOneAsFloat = 0x3f800000;
constexpr size_t kSize = 256;

CUdeviceptr Filled(const Gpu& gpu, size_t first) {
  const CUdeviceptr address = gpu.Allocate(4 * kSize);
  gpu.Help("fill", address, kSize, first);
  return address;
}

template <typename Value, size_t kCount>
auto LaunchWithAll(const Gpu& gpu, const char* name, std::array<Value, kCount> values) {
  return Each([=, kernel = gpu.Kernel(name)](int) mutable {
    void* parameters[kCount];
    for (size_t i = 0; i < kCount; ++i) parameters[i] = &values[i];
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, gpu.stream, parameters, nullptr));
  });
}

void AddLaunches(Cases& cases, const Gpu& gpu) {
  const auto count = [=](int) { return gpu.Count(); };
  const CUdeviceptr x = Filled(gpu, kOneAsFloat), y = Filled(gpu, 0), k = Filled(gpu, 1);
  const CUfunction nothing = gpu.Kernel("nothing"), saxpy = gpu.Kernel("saxpy");
  std::array<CUdeviceptr, 16> pointers;
  for (CUdeviceptr& each : pointers) each = Filled(gpu, kOneAsFloat);
  std::array<int, 512> ints;
  std::iota(ints.begin(), ints.end(), 0);
  std::array<CUfunction, 32> mixed;
  const std::string families[] = {"scale", "offset", "blend", "pick"};
  for (int i = 0; i < 32; ++i) mixed[i] = gpu.Kernel(families[i % 4] + std::to_string(i / 4));

  const auto launchMixed = [=](int i) {
    const CUfunction kernel = mixed[i % 32];
    if (i % 4 == 0) gpu.Launch(kernel, 1, 2.0f, x, y, kSize);
    if (i % 4 == 1) gpu.Launch(kernel, 2, k, -7);
    if (i % 4 == 2) gpu.Launch(kernel, 1, 1.5, 0.5, x);
    if (i % 4 == 3) gpu.Launch(kernel, 3, k, uint8_t{3}, 1ll << 40, true);
  };
  const auto launchSaxpy = [=](int) { gpu.Launch(saxpy, 1, 2.0f, x, y, kSize); };
  cases["launchMixed"] = Timed(Each(launchMixed), count);
  cases["launchNothing"] = Timed(Each([=](int) { gpu.Launch(nothing, 1); }), count);
  cases["launchSaxpy"] = Timed(Each(launchSaxpy), count);
  cases["launchPointers"] = Timed(LaunchWithAll(gpu, "pointers", pointers), count);
  cases["launchInts"] = Timed(LaunchWithAll(gpu, "ints", ints), count);
  cases["launchAndWait"] = Timed(Each([=](int i) { launchSaxpy(i), gpu.Sync(); }), count);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Gpu gpu(argv[1]);
  Cases cases;
  AddLaunches(cases, gpu);

  CUdevice device = -1;
  cases["getDevice"] = Timed(Each([&](int) { CHECK(cuCtxGetDevice(&device)); }),
                             [&](int calls) { return std::exchange(device, -1) == 0 ? calls : 0; });

  CUtensorMap map{};
  void* const matrix = reinterpret_cast<void*>(gpu.Allocate(64 * 64 * 4));
  const auto encode = [&](int) {
    const cuuint64_t size[] = {64, 64}, strides[] = {256};
    const cuuint32_t box[] = {16, 16}, steps[] = {1, 1};
    CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, matrix, size, strides,
                                 box, steps, {}, {}, {}, {}));
  };
  cases["encodeTensorMap"] =
      Timed(Each(encode), [&](int calls) { return std::exchange(map.opaque[0], 0) ? calls : 0; });

  CUevent event;
  Gpu follower = gpu;
  CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  CHECK(cuStreamCreate(&follower.stream, CU_STREAM_NON_BLOCKING));
  const auto record = [&](int) { CHECK(cuEventRecord(event, gpu.stream)); };
  cases["record"] = Timed(Each(record), [&](int calls) {
    gpu.Help("late");
    record(0);
    CHECK(cuStreamWaitEvent(follower.stream, event, 0));
    return calls * follower.Count();
  });

  const auto withBuffer = [&](auto use) {
    CUdeviceptr buffer;
    CHECK(cuMemAllocAsync(&buffer, 4 * kSize, gpu.stream));
    use(buffer);
    CHECK(cuMemFreeAsync(buffer, gpu.stream));
  };
  cases["allocate"] = cases["allocateArray"] =
      Timed(Each([&](int) { withBuffer([](CUdeviceptr) {}); }), [&](int calls) {
        withBuffer([&](CUdeviceptr buffer) {
          gpu.Help("fill", buffer, kSize, 7);
          gpu.Help("check", buffer, kSize, 7);
        });
        return calls * gpu.Count();
      });

  gpu.Sync();
  Serve(cases);
}
