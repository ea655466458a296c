#include "call.h"

using namespace fake;

struct CUevent_st {
  Flag reached = std::make_shared<bool>(true);
  bool destroyed = false;
};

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
  return stream->work.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(kContext);
  if (!(stream = call.Use(stream))) return CUDA_ERROR_INVALID_HANDLE;
  return call.WaitUntil([&] { return stream->work.empty(); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  ENTER(kContext);
  return call.Enqueue(stream, [reached = Reached(event)] { return *reached; });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ENTER(kContext);
  *event = new CUevent_st;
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
