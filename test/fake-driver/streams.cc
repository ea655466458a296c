#include <algorithm>

#include "call.h"

using namespace fake;

static Flag Reached(CUevent event) {
  if (event->destroyed) state().violations.push_back("A destroyed event was used");
  return event->reached;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  ENTER(kContext);
  *stream = state().streams.emplace_back(new CUstream_st{current->device, false, {}, {}});
  ++state().live["streams"];
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER(kContext);
  if (!call.Use(stream)) return CUDA_ERROR_INVALID_HANDLE;
  stream->destroyed = true;
  --state().live["streams"];
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  ENTER(kContext);
  if (!(stream = call.Use(stream))) return CUDA_ERROR_INVALID_HANDLE;
  if (stream->capturing) state().violations.push_back("A query ended a capture");
  return stream->work.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(kContext);
  if (!(stream = call.Use(stream))) return CUDA_ERROR_INVALID_HANDLE;
  return call.WaitUntil([&] { return stream->work.empty(); });
}

// A capture makes no graph: its work runs once, as it is queued.
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  ENTER(kContext);
  stream->capturing = true;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  ENTER(kContext);
  stream->capturing = false;
  *graph = nullptr;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  ENTER(kContext);
  if (!(stream = call.Use(stream))) return CUDA_ERROR_INVALID_HANDLE;
  *status = stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  ENTER(kContext);
  return call.WaitUntil([] {
    return std::ranges::all_of(state().streams, [](CUstream stream) {
      return stream->device != current->device || stream->work.empty();
    });
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  ENTER(kContext);
  return call.Enqueue(stream, [reached = Reached(event)] { return *reached; });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  ENTER(kContext);
  *event = new CUevent_st;
  (*event)->interprocess = flags & CU_EVENT_INTERPROCESS;
  ++state().live["events"];
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER(kContext);
  Reached(event);
  event->destroyed = true;
  --state().live["events"];
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(kContext);
  event->reached = std::make_shared<bool>(false);
  return call.Enqueue(stream, [reached = Reached(event)] { return *reached = true; });
}

CUresult cuEventQuery(CUevent event) {
  ENTER(kContext);
  return *Reached(event) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(kContext);
  return call.WaitUntil([reached = Reached(event)] { return *reached; });
}
