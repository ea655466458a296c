// The handles of cuSOLVER and cuBLAS have workspaces of their own, so each serves one call at a time.
import { owned } from '@cuda-ts/bindings';
import * as cublas from '@cuda-ts/bindings/cublas';
import * as cusolver from '@cuda-ts/bindings/cusolver';
import type { Device, Stream } from '@cuda-ts/core';
import { callOn, perform, type Steps } from '@cuda-ts/core/steps';
import { destroyLater } from '../engine/background.js';
import { Descriptors } from '../engine/descriptors.js';

const create = {
  blas: owned(cublas.cublasCreate),
  solver: owned(cusolver.cusolverDnCreate),
  params: owned(cusolver.cusolverDnCreateParams),
  syevj: owned(cusolver.cusolverDnCreateSyevjInfo),
  gesvdj: owned(cusolver.cusolverDnCreateGesvdjInfo),
};

/** A handle of cuSOLVER, with the default settings for the functions that take some. */
export interface Solver {
  readonly handle: cusolver.cusolverDnHandle_t;
  readonly params: cusolver.cusolverDnParams_t;
  readonly syevj: cusolver.syevjInfo_t;
  readonly gesvdj: cusolver.gesvdjInfo_t;
  readonly descriptors: Descriptors;
}

function* createSolver(device: Device): Steps<Solver> {
  const handle = yield* callOn(device, create.solver);
  return Descriptors.making((made) => ({
    handle: made.add(handle, () => destroyLater(device, cusolver.cusolverDnDestroy, handle)),
    params: made.add(create.params(), cusolver.cusolverDnDestroyParams),
    syevj: made.add(create.syevj(), cusolver.cusolverDnDestroySyevjInfo),
    gesvdj: made.add(create.gesvdj(), cusolver.cusolverDnDestroyGesvdjInfo),
    descriptors: made,
  }));
}

/** What one call works with. Each is made when it is first needed. */
export class Handles {
  /** For each function that tells a workspace's size, its last question and answer. */
  readonly lastSizes = new Map<unknown, { readonly key: string; readonly size: unknown }>();
  readonly #device: Device;
  #blas: cublas.cublasHandle_t | undefined;
  #solver: Solver | undefined;
  #own: { readonly stream: Stream; readonly priority: number } | undefined;

  constructor(device: Device) {
    this.#device = device;
  }

  stream(priority: number): Stream {
    if (this.#own?.priority !== priority) {
      const stream = this.#device.createStream({ priority });
      this.#own?.stream.close();
      this.#own = { stream, priority };
    }
    return this.#own.stream;
  }

  *blas(stream: Stream): Steps<cublas.cublasHandle_t> {
    this.#blas ??= yield* callOn(this.#device, create.blas);
    cublas.cublasSetStream(this.#blas, stream.handle);
    return this.#blas;
  }

  *solver(stream: Stream): Steps<Solver> {
    this.#solver ??= yield* createSolver(this.#device);
    cusolver.cusolverDnSetStream(this.#solver.handle, stream.handle);
    return this.#solver;
  }

  close(): void {
    if (this.#blas) destroyLater(this.#device, cublas.cublasDestroy, this.#blas);
    this.#solver?.descriptors.close();
    this.#own?.stream.close();
  }
}

/** On one device. Each takes a background thread and tens of megabytes, and the rest wait their turn. */
const mostAtOnce = 4;

class Pool {
  readonly #device: Device;
  readonly #idle: Handles[] = [];
  readonly #waiting: ((handles: Handles) => void)[] = [];
  #count = 0;

  constructor(device: Device) {
    this.#device = device;
  }

  take(): Steps<Handles> {
    const takeNow = (): Handles => this.#idle.pop() ?? (this.#count++, new Handles(this.#device));
    return perform({
      // A caller that blocks would wait for ever for those that do not.
      block: takeNow,
      start: () =>
        new Promise((resolve) => {
          if (this.#idle.length > 0 || this.#count < mostAtOnce) resolve(takeNow());
          else this.#waiting.push(resolve);
        }),
    });
  }

  /** Their work must be over. */
  giveBack(handles: Handles): void {
    if (this.#count > mostAtOnce) {
      this.#count--;
      return handles.close();
    }
    const next = this.#waiting.shift();
    if (next) next(handles);
    else this.#idle.push(handles);
  }
}

const pools: Pool[] = [];

export function poolOf(device: Device): Pool {
  return (pools[device.ordinal] ??= new Pool(device));
}
