#include <algorithm>

#include "call.h"
#include "green.h"

using namespace fake;

static Flag Reached(CUevent event) {
  if (event->destroyed) state().violations.push_back("A destroyed event was used");
  return event->reached;
}

namespace {

struct Traits {
  unsigned flags = 0;
  int priority = 0;
  CUgreenCtx green = nullptr;
};

constexpr int kGreatestPriority = -5;
// Never destroyed, since a thread may outlive the process's static objects.
auto& traits = *new std::map<CUstream, Traits>;

CUstream NewStream(int device, Traits own) {
  const CUstream stream = state().streams.emplace_back(new CUstream_st{device, false, {}, {}});
  own.priority = std::clamp(own.priority, kGreatestPriority, 0);
  traits[stream] = own;
  ++state().live["streams"];
  return stream;
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER(kContext);
  *stream = NewStream(current->device, {flags});
  return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  ENTER(kContext);
  *stream = NewStream(current->device, {flags, priority});
  return CUDA_SUCCESS;
}

CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx green, unsigned flags, int priority) {
  ENTER(kInit);
  ++Use(green)->streams;
  *stream = NewStream(green->context.device, {flags, priority, green});
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  ENTER(kContext);
  *least = 0;
  *greatest = kGreatestPriority;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  ENTER(kContext);
  if (!call.Use(stream)) return CUDA_ERROR_INVALID_HANDLE;
  *priority = traits[stream].priority;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  ENTER(kContext);
  if (!(stream = call.Use(stream))) return CUDA_ERROR_INVALID_HANDLE;
  if (stream->capturing) state().violations.push_back("A question about flags ended a capture");
  *flags = traits[stream].flags;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  ENTER(kContext);
  const CUgreenCtx green = traits[stream].green;
  *context = green ? &green->context : PrimaryContext(stream->device);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  ENTER(kContext);
  *green = traits[stream].green;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER(kContext);
  if (!call.Use(stream)) return CUDA_ERROR_INVALID_HANDLE;
  stream->destroyed = true;
  if (traits[stream].green) --traits[stream].green->streams;
  traits.erase(stream);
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
  const ContextOfStream context(stream);
  ENTER(kContext);
  event->reached = std::make_shared<bool>(false);
  return call.Enqueue(stream, [reached = Reached(event)] { return *reached = true; });
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  ENTER(kInit);
  const auto left = std::make_shared<int>(0);
  const Flag reached = event->reached = std::make_shared<bool>(true);
  for (const CUstream stream : state().streams) {
    if (stream->device != context->device) continue;
    if (stream->capturing) state().violations.push_back("A context's event ended a capture");
    if (stream->work.empty()) continue;
    ++*left;
    *reached = false;
    stream->work.push_back([=] {
      *reached = --*left == 0;
      return true;
    });
  }
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER(kContext);
  return *Reached(event) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(kContext);
  return call.WaitUntil([reached = Reached(event)] { return *reached; });
}
