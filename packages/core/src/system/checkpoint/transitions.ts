// The driver's checkpoint calls, with errors that say what is wrong.
import * as cu from '@cuda-ts/bindings/driver';
import { findDriver, requestedMajor } from '@cuda-ts/pathfinder';
import { checkInteger, isRecord } from '../../common/checks.js';
import {
  hasCode,
  invalidState,
  notPermitted,
  notSupported,
  withAdvice,
  withCode,
  wrongType,
  wrongValue,
} from '../../common/errors.js';
import { requireLinux } from '../../common/platform/index.js';
import { call, ignoreErrors, type Steps } from '../../common/steps.js';
import { initialize } from '../../context/gpu.js';
import { bareUuid } from '../identifiers.js';
import { nameOf } from '../values.js';

/** Where a process is in a checkpoint. Nothing leads out of `'failed'`. */
export type ProcessState = 'running' | 'locked' | 'checkpointed' | 'failed';

/** How long to try for a lock. */
export interface LockOptions {
  /** The most milliseconds to wait for its calls and its GPU work to end. By default, no limit. */
  readonly timeout?: number | undefined;
}

/** Where to restore a process. */
export interface RestoreOptions {
  /**
   * From the UUID of each GPU to that of the one to take its place, which must be the same chip.
   * Those that stay, and those that the process does not use, are listed too.
   */
  readonly gpuMapping?: Readonly<Record<string, string>> | undefined;
}

const states: Record<ProcessState, number> = {
  running: cu.CUprocessState.CU_PROCESS_STATE_RUNNING,
  locked: cu.CUprocessState.CU_PROCESS_STATE_LOCKED,
  checkpointed: cu.CUprocessState.CU_PROCESS_STATE_CHECKPOINTED,
  failed: cu.CUprocessState.CU_PROCESS_STATE_FAILED,
};

const nextSteps: Record<ProcessState, string> = {
  running: 'It can be locked',
  locked: 'It can be checkpointed or unlocked',
  checkpointed: 'It can be restored',
  failed: 'It can only be ended',
};

/** The driver's statuses do not tell a process that is gone from one that is out of reach. */
function checkpointError(pid: number, cause: unknown): unknown {
  if (hasCode(cause, 'ERR_CUDA_FUNCTION_NOT_FOUND')) {
    return notSupported('Checkpoints need driver 570', cause);
  }
  if (hasCode(cause, 'CUDA_ERROR_NOT_SUPPORTED')) {
    const reason = 'its GPU, or something that it holds, such as managed or shared memory';
    return notSupported(`The driver cannot checkpoint process ${pid} because of ${reason}`, cause);
  }
  if (!(cause instanceof cu.CudaError)) return cause;
  const notFound = (message: string): Error =>
    withCode('ERR_PROCESS_NOT_FOUND', new Error(message, { cause }));
  try {
    process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'ESRCH')
      ? notFound(`There is no process ${pid}`)
      : notPermitted(`Process ${pid} belongs to another user`, cause);
  }
  return hasCode(cause, 'CUDA_ERROR_NOT_INITIALIZED')
    ? notFound(`Process ${pid} has not started CUDA, or cannot be reached from this one`)
    : cause;
}

function* callDriver<T>(pid: number, steps: Steps<T>): Steps<T> {
  requireLinux('Checkpointing');
  // A restore needs this unless persistence mode is on. In a locked process it could block.
  if (pid !== process.pid) yield* ignoreErrors(['CUDA_ERROR_NO_DEVICE'], initialize());
  try {
    return yield* steps;
  } catch (error) {
    throw checkpointError(pid, error);
  }
}

export function* stateOf(pid: number): Steps<ProcessState> {
  const state = yield* callDriver(pid, call(cu.cuCheckpointProcessGetState, pid));
  const name = nameOf(states, state);
  if (!name)
    throw notSupported(`Process ${pid} is in a state that cuda-ts does not know: ${state}`);
  return name;
}

export function restoreThreadOf(pid: number): Steps<number> {
  return callDriver(pid, call(cu.cuCheckpointProcessGetRestoreThreadId, pid));
}

function* requireState(pid: number, verb: string, needed: ProcessState): Steps<void> {
  const state = yield* stateOf(pid);
  if (state === needed) return;
  const found = state === 'failed' ? 'has failed' : `is ${state}`;
  throw invalidState(
    `To ${verb} process ${pid} it must be ${needed}, but it ${found}. ${nextSteps[state]}`,
  );
}

function* transition(
  pid: number,
  verb: string,
  from: ProcessState,
  steps: Steps<void>,
): Steps<void> {
  // Checked first, since a failed call may leave the process unusable.
  yield* requireState(pid, verb, from);
  try {
    yield* callDriver(pid, steps);
  } catch (error) {
    // Another process may have changed its state meanwhile.
    if (hasCode(error, 'CUDA_ERROR_ILLEGAL_STATE')) yield* requireState(pid, verb, from);
    throw error;
  }
}

export function* lock(pid: number, options: LockOptions): Steps<void> {
  const { timeout } = options;
  // To the driver, 0 is no limit.
  const timeoutMs = timeout === undefined ? 0 : checkInteger('timeout', timeout, 1, 2 ** 32 - 1);
  try {
    yield* transition(pid, 'lock', 'running', call(cu.cuCheckpointProcessLock, pid, { timeoutMs }));
  } catch (cause) {
    if (!hasCode(cause, 'CUDA_ERROR_NOT_READY')) throw cause;
    const message = `Process ${pid} was still busy when the time to lock it ran out, and runs on`;
    throw withCode('ERR_LOCK_TIMEOUT', new Error(message, { cause }));
  }
}

export function checkpoint(pid: number): Steps<void> {
  return transition(pid, 'checkpoint', 'locked', call(cu.cuCheckpointProcessCheckpoint, pid, {}));
}

function checkUuid(what: string, text: unknown, seen: Set<string>): Uint8Array {
  if (typeof text !== 'string') throw wrongType(what, "a GPU's UUID", text);
  const uuid = bareUuid(text);
  if (!uuid) throw wrongValue(what, "a GPU's UUID", text);
  if (seen.has(uuid)) throw wrongValue(what, 'a different GPU', text);
  seen.add(uuid);
  return Buffer.from(uuid.replaceAll('-', ''), 'hex');
}

function checkMapping(mapping: unknown = {}): cu.CUcheckpointGpuPair.Init[] {
  if (!isRecord(mapping)) throw wrongType('gpuMapping', 'an object from UUID to UUID', mapping);
  const [sources, targets] = [new Set<string>(), new Set<string>()];
  const pairs = Object.entries(mapping).map(([from, to]) => ({
    oldUuid: checkUuid('Each key of gpuMapping', from, sources),
    newUuid: checkUuid('Each value of gpuMapping', to, targets),
  }));
  // To an older driver these are reserved bytes, which it may silently ignore.
  if (pairs.length > 0 && (requestedMajor() === 12 || (findDriver()?.cudaMajor ?? 13) < 13)) {
    throw notSupported('gpuMapping needs driver 580 and the CUDA 13 bindings');
  }
  return pairs;
}

export function* restore(pid: number, options: RestoreOptions): Steps<void> {
  const gpuPairs = checkMapping(options.gpuMapping);
  const args = gpuPairs.length > 0 ? { gpuPairs } : {};
  try {
    yield* transition(
      pid,
      'restore',
      'checkpointed',
      call(cu.cuCheckpointProcessRestore, pid, args),
    );
  } catch (error) {
    if (!args.gpuPairs || !hasCode(error, 'CUDA_ERROR_INVALID_VALUE')) throw error;
    throw withAdvice(
      error,
      'gpuMapping must list every GPU, used or not, each with one of the same chip.',
    );
  }
}

export function unlock(pid: number): Steps<void> {
  return transition(pid, 'unlock', 'locked', call(cu.cuCheckpointProcessUnlock, pid, {}));
}
