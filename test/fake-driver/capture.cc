// The driver's own capture. Its work runs once, as it is queued. Only a fake library adds nodes.
#include <algorithm>

#include "capture-mode.h"
#include "graphs.h"

using namespace fake;

static auto& captured = *new std::map<CUstream, CUgraph>;

CUgraph fake::CapturedBy(CUstream stream) { return captured.at(stream); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER(kContext);
  NoteCapture(stream, mode);
  stream->capturing = true;
  captured[stream] = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  ENTER(kContext);
  stream->capturing = false;
  *graph = captured[stream];
  ++state().live["graphs"];
  return CUDA_SUCCESS;
}

extern "C" CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status,
                                              cuuint64_t*, CUgraph* graph, const CUgraphNode**,
                                              const CUgraphEdgeData**, size_t*) {
  ENTER(kContext);
  *status = stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  *graph = captured[stream];
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  ENTER(kContext);
  if (nodes) std::copy_n(graph->nodes.begin(), std::min(*count, graph->nodes.size()), nodes);
  *count = graph->nodes.size();
  return CUDA_SUCCESS;
}
