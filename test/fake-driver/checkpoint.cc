// Only the states of a checkpoint, for processes that a test has declared. No process is touched.
#include <chrono>
#include <cstring>
#include <thread>

#include "call.h"

#if CUDA_VERSION >= 12080

using namespace fake;

namespace {

CUresult Move(int pid, CUprocessState from, CUprocessState to) {
  if (!state().processes.contains(pid)) return CUDA_ERROR_NOT_INITIALIZED;
  Process& process = state().processes.at(pid);
  if (process.state != from) return CUDA_ERROR_ILLEGAL_STATE;
  process.state = to;
  return CUDA_SUCCESS;
}

bool IsBusy(int pid) {
  const std::lock_guard lock(state().mutex);
  return state().processes.contains(pid) && state().processes.at(pid).busy;
}

// CUDA 13's arguments, spelled out since this may be built with 12's header.
struct RestoreArgs {
  const char* pairs;
  unsigned count;
};

}  // namespace

CUresult cuCheckpointProcessGetState(int pid, CUprocessState* found) {
  ENTER(kNothing);
  if (!state().processes.contains(pid)) return CUDA_ERROR_NOT_INITIALIZED;
  *found = CUprocessState(state().processes.at(pid).state);
  return CUDA_SUCCESS;
}

CUresult cuCheckpointProcessGetRestoreThreadId(int pid, int* thread) {
  ENTER(kNothing);
  *thread = pid + 7;
  return state().processes.contains(pid) ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuCheckpointProcessLock(int pid, CUcheckpointLockArgs* args) {
  {
    ENTER(kNothing);
  }
  for (unsigned waited = 1; IsBusy(pid); ++waited) {
    if (args && waited == args->timeoutMs) return CUDA_ERROR_NOT_READY;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const std::lock_guard lock(state().mutex);
  return Move(pid, CU_PROCESS_STATE_RUNNING, CU_PROCESS_STATE_LOCKED);
}

CUresult cuCheckpointProcessCheckpoint(int pid, CUcheckpointCheckpointArgs*) {
  ENTER(kNothing);
  return Move(pid, CU_PROCESS_STATE_LOCKED, CU_PROCESS_STATE_CHECKPOINTED);
}

CUresult cuCheckpointProcessRestore(int pid, CUcheckpointRestoreArgs* given) {
  ENTER(kInit);
  RestoreArgs args = {};
  if (given) std::memcpy(&args, given, sizeof args);
  if (args.count != 0 && args.count != kDevices) return CUDA_ERROR_INVALID_VALUE;
  const CUresult status = Move(pid, CU_PROCESS_STATE_CHECKPOINTED, CU_PROCESS_STATE_LOCKED);
  if (status == CUDA_SUCCESS) {
    state().processes.at(pid).mapping.assign(args.pairs, args.pairs + 32 * args.count);
  }
  return status;
}

CUresult cuCheckpointProcessUnlock(int pid, CUcheckpointUnlockArgs*) {
  ENTER(kNothing);
  return Move(pid, CU_PROCESS_STATE_LOCKED, CU_PROCESS_STATE_RUNNING);
}

#endif
