// CUB in src/suites/compute.ts, with its workspace and outputs ready.
// Usage: compute <cubin> "<case> <operation> <clock> <extent>…"…
#include <algorithm>
#include <cub/version.cuh>
#include <sstream>
#include <vector>

#include "../gpu.h"
#include "calls.h"

namespace {

struct Problem {
  explicit Problem(const char* text) {
    std::istringstream words(text);
    words >> name >> operation >> clock;
    for (int extent; words >> extent; length *= extent) shape.push_back(extent);
  }

  std::string name, operation, clock;
  std::vector<int> shape;
  int length = 1;
};

struct Operation {
  std::function<cudaError_t(Workspace&)> call;
  std::function<unsigned()> digest;
};

class Arrays {
 public:
  Arrays(const Gpu& gpu, size_t length) : gpu_(gpu) {
    for (float** each : {&x_, &y_, &steps_, &floats_}) CHECK(cudaMalloc(each, 4 * length));
    for (int** each : {&bytes_, &positions_, &ints_}) CHECK(cudaMalloc(each, 4 * length));
    CHECK(cudaMallocHost(&count_, sizeof *count_));
    gpu.Help("fillInputs", Address(x_), Address(y_), Address(steps_), Address(bytes_), length);
    gpu.Help("fill", Address(positions_), length, 0);
  }

  // Nothing if CUB has no call for it.
  std::optional<Operation> Find(const Problem& problem) const {
    const std::string& name = problem.operation;
    const int n = problem.length, columns = problem.shape.back(), rows = n / columns;
    const auto floats = [this](int size) { return [this, size] { return Digest(floats_, size); }; };
    const auto ints = [this](int size) { return [this, size] { return Digest(ints_, size); }; };
    const auto keep = [=](Workspace& w) { return KeepPositive(w, x_, floats_, ints_, n); };
    const auto keepAndCount = [=](Workspace& w) {
      const cudaError_t status = keep(w);
      if (w.address) Kept();
      return status;
    };
    const auto kept = [this] { return Digest(floats_, Kept()); };

    if (name == "map") return {{[=](auto& w) { return Map(w, 2, x_, y_, floats_, n); }, floats(n)}};
    if (name == "sum") return {{[=](auto& w) { return Sum(w, steps_, floats_, n); }, floats(1)}};
    if (name == "sumRows") {
      return {{[=](auto& w) { return SumRows(w, steps_, floats_, rows, columns); }, floats(rows)}};
    }
    if (rows > 1) return {};
    if (name == "argmax")
      return {{[=](auto& w) { return Argmax(w, x_, floats_, ints_, n); }, ints(1)}};
    if (name == "scan") return {{[=](auto& w) { return Scan(w, steps_, floats_, n); }, floats(n)}};
    if (name == "sort") return {{[=](auto& w) { return Sort(w, x_, floats_, n); }, floats(n)}};
    if (name == "argsort") {
      return {{[=](auto& w) { return SortPairs(w, x_, floats_, positions_, ints_, n); }, ints(n)}};
    }
    if (name == "filterPadded") return {{keep, kept}};
    if (name == "filter") return {{keepAndCount, kept}};
    if (name == "bincount")
      return {{[=](auto& w) { return CountBytes(w, bytes_, ints_, n); }, ints(256)}};
    return {};
  }

 private:
  static uintptr_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

  template <typename T>
  unsigned Digest(T* values, int length) const {
    gpu_.Help(std::is_same_v<T, float> ? "digest_float32" : "digest_int32", Address(values),
              length);
    return gpu_.Count();
  }

  // Waits for the count of the last KeepPositive.
  int Kept() const {
    CHECK(cudaMemcpyAsync(count_, ints_, sizeof *count_, cudaMemcpyDeviceToHost, gpu_.stream));
    gpu_.Sync();
    return *count_;
  }

  const Gpu& gpu_;
  float *x_, *y_, *steps_, *floats_;
  int *bytes_, *positions_, *ints_, *count_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const Gpu gpu(argv[1]);
  const std::vector<Problem> problems(argv + 2, argv + argc);
  int length = 0;
  for (const Problem& each : problems) length = std::max(length, each.length);
  const Arrays arrays(gpu, length);
  Workspace workspace{nullptr, 1, gpu.stream};
  cudaEvent_t start, end;
  for (cudaEvent_t* each : {&start, &end}) CHECK(cudaEventCreate(each));

  Cases cases;
  for (const Problem& problem : problems) {
    const std::optional<Operation> operation = arrays.Find(problem);
    if (!operation) continue;
    Workspace needed{nullptr, 0, gpu.stream};
    CHECK(operation->call(needed));
    workspace.bytes = std::max(workspace.bytes, needed.bytes);

    auto work = Each([&workspace, call = operation->call](int) {
      // A call may change the size that it is given.
      Workspace copy = workspace;
      CHECK(call(copy));
    });
    const Case onHost = Timed(work, [](int calls) { return calls; });
    const Case onGpu = [start, end, &gpu, queue = work](int calls) mutable {
      // The first keeps the GPU busy while the timed ones are queued.
      queue(1);
      CHECK(cudaEventRecord(start, gpu.stream));
      queue(calls);
      CHECK(cudaEventRecord(end, gpu.stream));
      gpu.Sync();
      float milliseconds;
      CHECK(cudaEventElapsedTime(&milliseconds, start, end));
      return Batch{1e6 * milliseconds / calls, calls};
    };
    cases[problem.name] = [run = problem.clock == "host" ? onHost : onGpu, operation](int calls) {
      Batch batch = run(calls);
      batch.digest = operation->digest();
      return batch;
    };
  }
  CHECK(cudaMalloc(&workspace.address, workspace.bytes));
  Serve(cases, std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION));
}
