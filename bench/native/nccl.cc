// One of C's two ranks in src/suites/nccl.ts, with a blocking or a non-blocking communicator.
// Usage: nccl <rank> <small count> <large count> <cubin> <file for the id> <1 if it blocks>
#include <nccl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <vector>

#include "gpu.h"

namespace {

// NCCL would wait for ever for a rank that has failed, so an alarm ends this one after so long.
constexpr unsigned patienceSeconds = 60;

ncclUniqueId ShareId(int rank, const std::string& path) {
  ncclUniqueId id;
  if (rank == 0) {
    CHECK(ncclGetUniqueId(&id));
    std::ofstream(path).write(id.internal, sizeof id.internal);
  } else {
    while (!std::ifstream(path).read(id.internal, sizeof id.internal)) usleep(1000);
  }
  return id;
}

class Floats {
 public:
  Floats(const Gpu& gpu, size_t count)
      : gpu_(gpu), count_(count), address_(gpu.Allocate(sizeof(float) * count)) {}

  float* data() const { return reinterpret_cast<float*>(address_); }

  void Fill(float value) const {
    unsigned bits;
    std::memcpy(&bits, &value, sizeof bits);
    CHECK(cuMemsetD32Async(address_, bits, count_, gpu_.stream));
  }

  // Whether it consists of equal parts that are filled with these.
  bool Holds(const std::vector<float>& parts) const {
    std::vector<float> values(count_);
    CHECK(cuMemcpyDtoHAsync(values.data(), address_, sizeof(float) * count_, gpu_.stream));
    gpu_.Sync();
    size_t i = 0;
    return std::all_of(values.begin(), values.end(),
                       [&](float value) { return value == parts[i++ * parts.size() / count_]; });
  }

 private:
  const Gpu& gpu_;
  const size_t count_;
  const CUdeviceptr address_;
};

// As `caseOf` in src/contenders/nccl.ts. `expected` gives the parts of `result` after some calls.
template <typename Call, typename Expected>
Case CaseOf(const Gpu& gpu, const Floats& result, float first, Call call, Expected expected) {
  return [=, &gpu, &result](int calls) {
    alarm(patienceSeconds);
    const int lead = (calls + 9) / 10;
    const Case timed = Timed(Each(call), [&](int) {
      gpu.Sync();
      return result.Holds(expected(lead + calls)) ? calls : 0;
    });
    result.Fill(first);
    gpu.Sync();
    Each(call)(lead);
    const Batch batch = timed(calls);
    alarm(0);
    return batch;
  };
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) return 2;
  const int rank = std::atoi(argv[1]), peer = 1 - rank;
  const size_t smallCount = std::atoi(argv[2]), largeCount = std::atoi(argv[3]);
  const Gpu gpu(argv[4]);
  const cudaStream_t stream = gpu.stream;
  const Floats own(gpu, smallCount), small(gpu, smallCount), both(gpu, 2 * smallCount);
  const Floats large(gpu, largeCount);
  own.Fill(rank + 1);

  alarm(patienceSeconds);
  ncclComm_t comm;
  // A non-blocking call has queued its work only when the communicator says so.
  const auto finish = [&](ncclResult_t result) {
    while (result == ncclInProgress) CHECK(ncclCommGetAsyncError(comm, &result));
    CHECK(result);
  };
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = std::atoi(argv[6]);
  finish(ncclCommInitRankConfig(&comm, 2, ShareId(rank, argv[5]), rank, &config));
  alarm(0);

  const auto allReduce = [&](int) {
    finish(ncclAllReduce(small.data(), small.data(), smallCount, ncclFloat, ncclSum, comm, stream));
  };
  const auto exchange = [&](int) {
    CHECK(ncclGroupStart());
    CHECK(ncclSend(own.data(), smallCount, ncclFloat, peer, comm, stream));
    CHECK(ncclRecv(small.data(), smallCount, ncclFloat, peer, comm, stream));
    finish(ncclGroupEnd());
  };
  const auto allGather = [&](int) {
    finish(ncclAllGather(own.data(), both.data(), smallCount, ncclFloat, comm, stream));
  };
  const auto allReduceAndWait = [&](int) {
    finish(ncclAllReduce(large.data(), large.data(), largeCount, ncclFloat, ncclSum, comm, stream));
    gpu.Sync();
  };
  using Parts = std::vector<float>;
  const auto sums = [](int calls) { return Parts{std::ldexp(3.0f, calls - 1)}; };
  const Cases cases = {
      {"allReduce", CaseOf(gpu, small, rank + 1, allReduce, sums)},
      {"sendRecv", CaseOf(gpu, small, 0, exchange, [&](int) { return Parts{peer + 1.0f}; })},
      {"allGather", CaseOf(gpu, both, 0, allGather, [](int) { return Parts{1, 2}; })},
      {"allReduceAndWait", CaseOf(gpu, large, rank + 1, allReduceAndWait, sums)},
  };

  int code;
  CHECK(ncclGetVersion(&code));
  using std::to_string;
  Serve(cases, "with NCCL " + to_string(code / 10000) + "." + to_string(code / 100 % 100) + "." +
                   to_string(code % 100));
  alarm(patienceSeconds);
  CHECK(ncclCommDestroy(comm));
}
