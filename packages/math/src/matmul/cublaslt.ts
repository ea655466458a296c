// One product, with the algorithm that cuBLASLt picks for it.
import { owned } from '@cuda-ts/bindings';
import * as lt from '@cuda-ts/bindings/cublaslt';
import type { Device, Stream, WorkScope } from '@cuda-ts/core';
import { beforeLoading, callOn, type Steps } from '@cuda-ts/core/steps';
import { destroyLater } from '../engine/background.js';
import { Cache } from '../engine/cache.js';
import { dtypes, type Name } from '../engine/dtypes.js';
import { type Epilogue, one, zero } from '../engine/epilogue.js';
import type { Job } from '../engine/job.js';
import { factorBytes } from './arguments.js';
import { describe, type Described, type Fusion, setBias } from './descriptors.js';
import type { Matrices, Route } from './route.js';

const createHandle = owned(lt.cublasLtCreate);

/** A handle has no stream and no workspace, so all streams share one. */
const handles = new Cache<lt.cublasLtHandle_t>({
  release: (handle, device) => destroyLater(device, lt.cublasLtDestroy, handle),
});

function spanOf(matrices: Matrices, batchCount: number): number {
  const { dtype, rows, columns, leadingDimension, batchStride } = matrices;
  const elements = (batchCount - 1) * batchStride + (columns - 1) * leadingDimension + rows;
  return elements * dtypes[dtype].size;
}

type Choice = lt.cublasLtMatmulHeuristicResult_t;
type Offsets = Route['offsets'][number];

function* choose(
  device: Device,
  handle: lt.cublasLtHandle_t,
  described: Described,
): Steps<Choice | undefined> {
  const { operation, left, right, product, preference } = described;
  const problem = [handle, operation, left, right, product, product, preference] as const;
  try {
    return (yield* callOn(device, lt.cublasLtMatmulAlgoGetHeuristic, ...problem, 1))[0];
  } catch (error) {
    if ((error as { code?: unknown }).code === 'CUBLAS_STATUS_NOT_SUPPORTED') return undefined;
    throw error;
  }
}

/** It holds only host memory, which a call reads before it returns. */
export class Gemm {
  readonly #handle: lt.cublasLtHandle_t;
  readonly #route: Route;
  readonly #sum: Name;
  readonly #described: Described;
  readonly #choice: Choice;

  /** Undefined if the library has no algorithm for it. */
  static *create(
    device: Device,
    route: Route,
    fusion: Fusion,
    tf32: boolean,
  ): Steps<Gemm | undefined> {
    yield* beforeLoading(device);
    const handle = yield* handles.obtain(device, '', () => callOn(device, createHandle));
    const described = describe(route, fusion, tf32);
    let choice: Choice | undefined;
    try {
      choice = yield* choose(device, handle, described);
    } finally {
      if (!choice) described.descriptors.close();
    }
    return choice && new Gemm(handle, route, described, choice);
  }

  private constructor(
    handle: lt.cublasLtHandle_t,
    route: Route,
    described: Described,
    choice: Choice,
  ) {
    [this.#handle, this.#route, this.#described, this.#choice] = [handle, route, described, choice];
    this.#sum = dtypes[route.left.dtype].sum;
  }

  /** The addresses are those of `a`, of `b`, of the product, and of a bias that was fused. */
  queue(
    scope: WorkScope,
    a: bigint,
    b: bigint,
    to: bigint,
    bias: bigint | undefined,
    { alpha, beta }: Epilogue,
  ): void {
    const { offsets, isSwapped } = this.#route;
    const { algo, workspaceSize } = this.#choice;
    const { operation, left, right, product } = this.#described;
    const workspace = workspaceSize > 0 ? scope.scratch(Number(workspaceSize)) : null;
    if (bias !== undefined) setBias(this.#described, bias);
    for (let call = 0; call < offsets.length; call++) {
      if (call > 0) {
        const [before, now] = offsets.slice(call - 1) as [Offsets, Offsets];
        [a, b, to] = [a + now[0] - before[0], b + now[1] - before[1], to + now[2] - before[2]];
      }
      lt.cublasLtMatmul(
        this.#handle,
        operation,
        factorBytes(0, alpha, this.#sum),
        isSwapped ? b : a,
        left,
        isSwapped ? a : b,
        right,
        factorBytes(1, beta, this.#sum),
        to,
        product,
        to,
        product,
        algo,
        workspace,
        workspaceSize,
        scope.handle,
      );
    }
  }

  /** Makes one call whose values do not matter, so all its matrices share their memory. */
  *rehearse(job: Job<Stream>, hasBias: boolean): Steps<void> {
    const [{ target: stream }, route] = [job, this.#route];
    const { operation, left, right, product } = this.#described;
    const { algo, workspaceSize } = this.#choice;
    const spans = [route.left, route.right, route.product].map((each) =>
      spanOf(each, route.batchCount),
    );
    const at = stream.use(job.temporary([Math.max(...spans)], 'uint8'));
    const workspace = stream.use(job.temporary([Number(workspaceSize)], 'uint8'));
    if (hasBias) setBias(this.#described, at);
    const [alpha, beta] = [factorBytes(0, one, this.#sum), factorBytes(1, zero, this.#sum)];
    const matrices = [alpha, at, left, at, right, beta, at, product, at, product] as const;
    const how = [algo, workspace, workspaceSize, stream.handle] as const;
    yield* callOn(stream.device, lt.cublasLtMatmul, this.#handle, operation, ...matrices, ...how);
  }

  close(): void {
    this.#described.descriptors.close();
  }
}
