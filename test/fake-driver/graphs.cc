// Graphs, whose launch queues each node in an order that the edges allow.
#include "graphs.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "kernels.h"

using namespace fake;

namespace {

using Action = std::function<void(Call&, CUstream)>;

struct Step {
  CUgraphNode node;
  Action action;
  bool enabled = true;
};

}  // namespace

struct CUgraphNode_st {
  CUgraph graph;
  CUgraphNodeType type;
  Action action;
  std::vector<CUgraphNode> after;
  std::vector<CUgraph> bodies = {};
  unsigned condition = 0;
};

struct CUgraphExec_st {
  std::vector<Step> steps;
  bool destroyed = false;
};

namespace {

template <typename Object>
Object* Live(Object* object) {
  if (object->destroyed) state().violations.push_back("A destroyed graph was used");
  return object;
}

// No kernel sets a condition here, so a body runs once if the default chooses it.
void Visit(CUgraphNode node, std::set<CUgraphNode>& seen, std::vector<Step>& steps) {
  if (!seen.insert(node).second) return;
  for (const CUgraphNode earlier : node->after) Visit(earlier, seen, steps);
  steps.push_back({node, node->action});
  if (node->condition >= node->bodies.size()) return;
  for (const CUgraphNode inner : node->bodies[node->condition]->nodes) Visit(inner, seen, steps);
}

std::vector<Step> StepsOf(CUgraph graph) {
  std::set<CUgraphNode> seen;
  std::vector<Step> steps;
  for (const CUgraphNode node : Live(graph)->nodes) Visit(node, seen, steps);
  return steps;
}

Action Later(std::function<void()> work) {
  return [=](Call& call, CUstream stream) { call.Enqueue(stream, [=] { return work(), true; }); };
}

char* At(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

Action KernelAction(const CUDA_KERNEL_NODE_PARAMS_v3& given) {
  const CUkernel kernel = given.func ? given.func->kernel : given.kern;
  return [=, values = ReadArguments(kernel, given.kernelParams)](Call& call, CUstream stream) {
    Run(call, kernel,
        {kernel->name,
         {given.gridDimX, given.gridDimY, given.gridDimZ},
         {given.blockDimX, given.blockDimY, given.blockDimZ},
         given.sharedMemBytes,
         stream,
         values});
  };
}

void Copy(const CUDA_MEMCPY3D& copy) {
  for (size_t row = 0; row < copy.Height && copy.dstDevice && copy.srcDevice; ++row) {
    const CUdeviceptr to = copy.dstDevice + row * copy.dstPitch,
                      from = copy.srcDevice + row * copy.srcPitch;
    if (state().Touch("A copy", to, copy.WidthInBytes) &&
        state().Touch("A copy", from, copy.WidthInBytes)) {
      std::memcpy(At(to), At(from), copy.WidthInBytes);
    }
  }
}

void Fill(const CUDA_MEMSET_NODE_PARAMS_v2& fill) {
  for (size_t row = 0; row < fill.height; ++row) {
    const CUdeviceptr to = fill.dst + row * fill.pitch;
    if (!state().Touch("A fill", to, fill.width * fill.elementSize)) return;
    for (size_t i = 0; i < fill.width; ++i)
      std::memcpy(At(to + i * fill.elementSize), &fill.value, fill.elementSize);
  }
}

Action EventAction(CUevent event, bool records) {
  return [=](Call& call, CUstream stream) {
    if (event->destroyed) state().violations.push_back("A graph used a destroyed event");
    if (records) event->reached = std::make_shared<bool>(false);
    call.Enqueue(stream, [=, reached = event->reached] { return *reached |= records; });
  };
}

Action ActionOf(CUgraphNodeParams& given) {
  switch (given.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return KernelAction(given.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return Later([copy = given.memcpy.copyParams] { Copy(copy); });
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return Later([fill = given.memset] { Fill(fill); });
    case CU_GRAPH_NODE_TYPE_HOST:
      return Later([host = given.host] { host.fn(host.userData); });
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return EventAction(given.eventRecord.event, true);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return EventAction(given.eventWait.event, false);
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return [steps = StepsOf(given.graph.graph)](Call& call, CUstream stream) {
        for (const Step& step : steps) step.action(call, stream);
      };
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      // It counts as allocated only from a launch on.
      const CUdeviceptr address = Allocate(given.alloc.bytesize, current->device, false);
      --state().live["allocations"];
      given.alloc.dptr = address;
      return Later([=] {
        state().live["allocations"] += !std::exchange(state().allocations.at(address).usable, true);
      });
    }
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return Later([address = given.free.dptr] {
        state().live["allocations"] -= std::exchange(state().allocations.at(address).usable, false);
      });
    default:
      return [](Call&, CUstream) {};
  }
}

Step* Find(CUgraphExec exec, CUgraphNode node) {
  Live(node->graph);
  const auto found = std::ranges::find(Live(exec)->steps, node, &Step::node);
  return found == exec->steps.end() ? nullptr : &*found;
}

}  // namespace

void fake::AddWork(CUgraph graph, Operation work) {
  const Action action = [=](Call& call, CUstream stream) { call.Enqueue(stream, work); };
  graph->nodes.push_back(
      new CUgraphNode_st{graph, CU_GRAPH_NODE_TYPE_KERNEL, action, graph->nodes});
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  ENTER(kContext);
  *graph = new CUgraph_st;
  ++state().live["graphs"];
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER(kContext);
  Live(graph)->destroyed = true;
  --state().live["graphs"];
  return CUDA_SUCCESS;
}

// Its handle is its default.
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph, CUcontext,
                                        unsigned value, unsigned) {
  ENTER(kContext);
  *handle = value;
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGraphAddNode_v2(CUgraphNode* out, CUgraph graph, const CUgraphNode* after,
                                      const CUgraphEdgeData*, size_t count,
                                      CUgraphNodeParams* given) {
  ENTER(kContext);
  if (std::set(after, after + count).size() < count) return CUDA_ERROR_INVALID_VALUE;
  const CUgraphNode node = *out =
      new CUgraphNode_st{graph, given->type, ActionOf(*given), {after, after + count}};
  Live(graph)->nodes.push_back(node);
  if (given->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return CUDA_SUCCESS;
  CUDA_CONDITIONAL_NODE_PARAMS& conditional = given->conditional;
  while (node->bodies.size() < conditional.size) node->bodies.push_back(new CUgraph_st);
  node->condition =
      conditional.type == CU_GRAPH_COND_TYPE_SWITCH ? conditional.handle : !conditional.handle;
  conditional.phGraph_out = node->bodies.data();
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  ENTER(kContext);
  *type = node->type;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode, CUkernelNodeAttrID,
                                       const CUkernelNodeAttrValue*) {
  ENTER(kContext);
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* given) {
  ENTER(kContext);
  if (given->type != node->type) return CUDA_ERROR_INVALID_VALUE;
  node->action = ActionOf(*given);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  ENTER(kContext);
  std::erase(Live(node->graph)->nodes, node);
  for (const CUgraphNode other : node->graph->nodes) std::erase(other->after, node);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGraphAddDependencies_v2(CUgraph, const CUgraphNode* from,
                                              const CUgraphNode* to, const CUgraphEdgeData*,
                                              size_t count) {
  ENTER(kContext);
  for (size_t i = 0; i < count; ++i) to[i]->after.push_back(from[i]);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGraphRemoveDependencies_v2(CUgraph, const CUgraphNode* from,
                                                 const CUgraphNode* to, const CUgraphEdgeData*,
                                                 size_t count) {
  ENTER(kContext);
  for (size_t i = 0; i < count; ++i) std::erase(to[i]->after, from[i]);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* exec, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS*) {
  ENTER(kContext);
  *exec = new CUgraphExec_st{StepsOf(graph)};
  ++state().live["executables"];
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  ENTER(kContext);
  Live(exec)->destroyed = true;
  --state().live["executables"];
  return CUDA_SUCCESS;
}

CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams* given) {
  ENTER(kContext);
  Step* const step = Find(exec, node);
  if (!step || given->type != node->type) return CUDA_ERROR_INVALID_VALUE;
  step->action = ActionOf(*given);
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  ENTER(kContext);
  Step* const step = Find(exec, node);
  if (!step || node->type > CU_GRAPH_NODE_TYPE_MEMSET) return CUDA_ERROR_INVALID_VALUE;
  if (node->type == CU_GRAPH_NODE_TYPE_MEMSET)
    state().violations.push_back("A memset was disabled");
  step->enabled = enabled;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  ENTER(kContext);
  const std::vector<Step> steps = StepsOf(graph);
  if (steps.size() != Live(exec)->steps.size()) return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  for (size_t i = 0; i < steps.size(); ++i) exec->steps[i].action = steps[i].action;
  return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec exec, CUstream stream) {
  ENTER(kContext);
  return Live(exec) && call.Use(stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  const ContextOfStream context(stream);
  ENTER(kContext);
  for (const Step& step : Live(exec)->steps) {
    if (step.enabled) step.action(call, stream);
  }
  return CUDA_SUCCESS;
}
