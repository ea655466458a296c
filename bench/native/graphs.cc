// The cases of src/suites/graphs.ts, on the driver API.
#include <cuda.h>

#include <vector>

#include "serve.h"

namespace {

constexpr int kShortChain = 10;
constexpr int kChangedNode = 5;

struct Chain {
  CUgraphExec graph;
  std::vector<CUgraphNode> nodes;
};

CUstream stream;
CUdeviceptr total;
// Each holds its index plus one. The last two are in no graph at first.
CUdeviceptr amounts[kShortChain + 2];

CUdeviceptr amount;
unsigned long long factor;
void* arguments[] = {&amount, &total, &factor};
CUDA_KERNEL_NODE_PARAMS params;

CUdeviceptr Filled(unsigned value) {
  CUdeviceptr address;
  CHECK(cuMemAllocAsync(&address, sizeof value, stream));
  CHECK(cuMemsetD32Async(address, value, 1, stream));
  return address;
}

Chain MakeChain(int length) {
  CUgraph definition;
  CHECK(cuGraphCreate(&definition, 0));
  Chain chain{nullptr, std::vector<CUgraphNode>(length)};
  for (int i = 0; i < length; ++i) {
    amount = amounts[i % kShortChain];
    factor = 1;
    const CUgraphNode* const before = i > 0 ? &chain.nodes[i - 1] : nullptr;
    CHECK(cuGraphAddKernelNode(&chain.nodes[i], definition, before, i > 0, &params));
  }
  CHECK(cuGraphInstantiate(&chain.graph, definition, 0));
  return chain;
}

void Change(const Chain& chain, int node, int turn) {
  amount = amounts[kShortChain + turn % 2];
  factor = turn;
  CHECK(cuGraphExecKernelNodeSetParams(chain.graph, chain.nodes[node], &params));
}

long AddedBy(int turn) { return (kShortChain + turn % 2 + 1) * long{turn}; }

long TakeTotal() {
  unsigned value;
  CHECK(cuMemcpyDtoHAsync(&value, total, sizeof value, stream));
  CHECK(cuMemsetD32Async(total, 0, 1, stream));
  CHECK(cuStreamSynchronize(stream));
  return value;
}

}  // namespace

int main(int, char** argv) {
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuModuleLoad(&module, argv[1]));
  CHECK(cuModuleGetFunction(&params.func, module, "accumulate"));
  params.gridDimX = params.gridDimY = params.gridDimZ = 1;
  params.blockDimX = params.blockDimY = params.blockDimZ = 1;
  params.kernelParams = arguments;
  total = Filled(0);
  for (int i = 0; i < kShortChain + 2; ++i) amounts[i] = Filled(i + 1);

  const Chain fixed = MakeChain(kShortChain), changing = MakeChain(kShortChain);
  const Chain longer = MakeChain(std::atoi(argv[2]));
  constexpr long kPerRun = kShortChain * (kShortChain + 1) / 2;
  int round = 0;

  Serve({
      {"replay", Timed(Each([&](int) { CHECK(cuGraphLaunch(fixed.graph, stream)); }),
                       [](int) { return TakeTotal() / kPerRun; })},
      {"changeAndReplay", Timed(Each([&](int i) {
                                  Change(changing, kChangedNode, i);
                                  CHECK(cuGraphLaunch(changing.graph, stream));
                                }),
                                [](int calls) {
                                  long expected = calls * (kPerRun - kChangedNode - 1);
                                  for (int i = 0; i < calls; ++i) expected += AddedBy(i);
                                  return TakeTotal() == expected ? calls : 0;
                                })},
      {"change", Timed(Each([&](int i) { Change(longer, i, round + i); }),
                       [&](int calls) {
                         CHECK(cuGraphLaunch(longer.graph, stream));
                         long expected = 0;
                         for (int i = 0; i < calls; ++i) expected += AddedBy(round + i);
                         ++round;
                         return TakeTotal() == expected ? calls : 0;
                       })},
  });
}
