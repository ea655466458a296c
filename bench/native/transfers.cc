// The cases of src/suites/transfers.ts on the bare driver API. Usage: transfers <cubin> <bytes>…
#include <algorithm>
#include <numeric>
#include <vector>

#include "gpu.h"

namespace {

constexpr size_t kSide = 8192;
constexpr size_t kPinnedSize = 1 << 26;
constexpr size_t kRequestSize = 1024;

bool CountsFrom(const unsigned* values, size_t size, unsigned first) {
  for (size_t i = 0; i < size; i += 251) {
    if (values[i] != first + i) return false;
  }
  return values[size - 1] == first + size - 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const Gpu gpu(argv[1]);
  const size_t most = std::stoul(argv[argc - 1]) / 4;
  std::vector<unsigned> host(most), back(most);
  std::iota(host.begin(), host.end(), 0);
  const CUdeviceptr data = gpu.Allocate(4 * most), transposed = gpu.Allocate(4 * kSide * kSide);

  // Before each batch the device gets values that no earlier one can have left anywhere.
  unsigned stamp = 0;
  const auto stamped = [&](size_t size, Case batch) -> Case {
    return [&, size, batch](int calls) {
      gpu.Help("fill", data, size, ++stamp);
      gpu.Sync();
      return batch(calls);
    };
  };

  Cases cases;
  const auto addCopies = [&](size_t size, const char* suffix, unsigned* from, unsigned* to) {
    const auto upload = [&, size, from](int) {
      CHECK(cuMemcpyHtoDAsync(data, from, 4 * size, gpu.stream));
      gpu.Sync();
    };
    const auto download = [&, size, to](int) {
      CHECK(cuMemcpyDtoHAsync(to, data, 4 * size, gpu.stream));
      gpu.Sync();
    };
    const auto arrived = [&, size](int calls) {
      gpu.Help("check", data, size, 0);
      return calls * gpu.Count();
    };
    const auto cameBack = [&, size, to](int calls) { return calls * CountsFrom(to, size, stamp); };
    const std::string ending = std::to_string(4 * size) + suffix;
    cases["upload" + ending] = stamped(size, Timed(Each(upload), arrived));
    cases["download" + ending] = stamped(size, Timed(Each(download), cameBack));
  };
  for (int i = 2; i < argc; ++i) addCopies(std::stoul(argv[i]) / 4, "", host.data(), back.data());

  unsigned* pinned;
  CHECK(cuMemAllocHost(reinterpret_cast<void**>(&pinned), 2 * 4 * kPinnedSize));
  std::iota(pinned, pinned + kPinnedSize, 0);
  addCopies(kPinnedSize, "Pinned", pinned, pinned + kPinnedSize);

  const auto transpose = [&, kernel = gpu.Kernel("transpose")](int calls) {
    const void* parameters[] = {&transposed, &data, &kSide};
    for (int i = 0; i < calls; ++i) {
      CHECK(cuLaunchKernel(kernel, kSide / 32, kSide / 32, 1, 32, 8, 1, 0, gpu.stream,
                           const_cast<void**>(parameters), nullptr));
    }
    gpu.Sync();
  };
  cases["transpose"] = stamped(kSide * kSide, Timed(transpose, [&](int calls) {
                                 gpu.Help("checkTransposed", transposed, kSide, stamp);
                                 return calls * gpu.Count();
                               }));

  std::vector<std::vector<unsigned>> answers;
  const auto request = [&, kernel = gpu.Kernel("increment")](int i) {
    CUdeviceptr buffer;
    CHECK(cuMemAllocAsync(&buffer, 4 * kRequestSize, gpu.stream));
    CHECK(cuMemcpyHtoDAsync(buffer, &host[i * kRequestSize], 4 * kRequestSize, gpu.stream));
    gpu.Launch(kernel, kRequestSize / 256, buffer);
    // Into ordinary memory, this returns when it is over.
    CHECK(cuMemcpyDtoHAsync(answers.emplace_back(kRequestSize).data(), buffer, 4 * kRequestSize,
                            gpu.stream));
    CHECK(cuMemFreeAsync(buffer, gpu.stream));
  };
  cases["requests"] = Timed(Each(request), [&](int) {
    int right = 0;
    for (size_t i = 0; i < answers.size(); ++i) {
      right += CountsFrom(answers[i].data(), kRequestSize, i * kRequestSize + 1);
    }
    answers.clear();
    return right;
  });
  Serve(cases);
}
