import { inspect } from 'node:util';
import type { AbortOptions } from '../../common/checks.js';
import { withCode } from '../../common/errors.js';
import { warnOfCleanUp } from '../../common/lifetime.js';
import { runAsync, runSync, type Steps } from '../../common/steps.js';
import { checkPid } from '../processes.js';
import { runChecked, runCheckedSync } from '../run.js';
import {
  checkpoint,
  lock,
  type LockOptions,
  type ProcessState,
  restore,
  type RestoreOptions,
  restoreThreadOf,
  stateOf,
  unlock,
} from './transitions.js';

/**
 * The GPU state of a process, which can be moved into that process's own memory and back.
 *
 * A process can do this to itself only through the `Sync` methods. From `lockSync()` to
 * `unlockSync()` it must neither use CUDA nor return to the event loop, where cuda-ts may: such a
 * call would wait for an unlock that its own thread can then never make.
 * @see docs/monitoring.md#checkpointing
 */
export class CudaProcess {
  readonly #pid: number;

  /** This calls nothing, so the process need not have started CUDA yet. */
  constructor(pid: number) {
    this.#pid = checkPid(pid);
  }

  /** The process's id. */
  get pid(): number {
    return this.#pid;
  }

  /** Where it is in a checkpoint. */
  state(options: AbortOptions = {}): Promise<ProcessState> {
    return runChecked('state', this.#query(stateOf), options);
  }

  /** The blocking version of {@link state}. */
  stateSync(): ProcessState {
    return runSync(stateOf(this.#pid));
  }

  /** The driver's thread in it, which a tool that freezes the process must let run for a restore. */
  restoreThreadId(options: AbortOptions = {}): Promise<number> {
    return runChecked('restoreThreadId', this.#query(restoreThreadOf), options);
  }

  /** The blocking version of {@link restoreThreadId}. */
  restoreThreadIdSync(): number {
    return runSync(restoreThreadOf(this.#pid));
  }

  /**
   * From running to locked: its CUDA calls now block. A lock that is taken after the signal has
   * aborted is given up again.
   */
  lock(options: LockOptions & AbortOptions = {}): Promise<void> {
    const giveUp = (): void => void runAsync(unlock(this.#pid), undefined).catch(warnOfCleanUp);
    const steps = this.#notOnSelf('lock', lock(this.#pid, options));
    return runChecked('lock', steps, options, ['timeout'], giveUp);
  }

  /** The blocking version of {@link lock}. */
  lockSync(options: LockOptions = {}): void {
    runCheckedSync('lockSync', lock(this.#pid, options), options, ['timeout']);
  }

  /** From locked to checkpointed: its GPU memory moves to the host, and it lets go of its GPUs. */
  checkpoint(options: AbortOptions = {}): Promise<void> {
    return runChecked('checkpoint', this.#notOnSelf('checkpoint', checkpoint(this.#pid)), options);
  }

  /** The blocking version of {@link checkpoint}. */
  checkpointSync(): void {
    runSync(checkpoint(this.#pid));
  }

  /** From checkpointed to locked: it gets its GPU memory back, at the same addresses. */
  restore(options: RestoreOptions & AbortOptions = {}): Promise<void> {
    const steps = this.#notOnSelf('restore', restore(this.#pid, options));
    return runChecked('restore', steps, options, ['gpuMapping']);
  }

  /** The blocking version of {@link restore}. */
  restoreSync(options: RestoreOptions = {}): void {
    runCheckedSync('restoreSync', restore(this.#pid, options), options, ['gpuMapping']);
  }

  /** From locked to running. */
  unlock(options: AbortOptions = {}): Promise<void> {
    return runChecked('unlock', this.#notOnSelf('unlock', unlock(this.#pid)), options);
  }

  /** The blocking version of {@link unlock}. */
  unlockSync(): void {
    runSync(unlock(this.#pid));
  }

  /** @internal */
  [inspect.custom](): string {
    return `CudaProcess ${this.#pid}`;
  }

  /** Blocks when asked about itself: an async call sets a CUDA context, which a lock may forbid. */
  *#query<T>(ask: (pid: number) => Steps<T>): Steps<T> {
    return this.#pid === process.pid ? runSync(ask(this.#pid)) : yield* ask(this.#pid);
  }

  *#notOnSelf(method: string, steps: Steps<void>): Steps<void> {
    if (this.#pid === process.pid) {
      const message =
        `A process cannot ${method}() itself: a CUDA call from its event loop would then wait ` +
        `for ever. Use ${method}Sync(), and do not yield or use CUDA while it is locked`;
      throw withCode('ERR_WOULD_DEADLOCK', new TypeError(message));
    }
    yield* steps;
  }
}
