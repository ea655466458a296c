// Plans a product of two views, keeps the plan, and queues it.
import type { Device, Kernel, WorkTarget } from '@cuda-ts/core';
import { notSupported, outOfRange, sizeOf } from '@cuda-ts/core/arguments';
import { runSync, type Steps } from '@cuda-ts/core/steps';
import { warmUp } from '../engine/background.js';
import { Cache, LastKey } from '../engine/cache.js';
import { dtypes, isComplex, type View } from '../engine/dtypes.js';
import { type Epilogue, loadEpilogue, queueEpilogue, scaling } from '../engine/epilogue.js';
import { checkShapeOfInto, type Job, read, withJob, write } from '../engine/job.js';
import { loadCopyKernels } from '../engine/kernels.js';
import { cropped, denseLayout, keyOf, layoutOf, transposed } from '../engine/layout.js';
import { isZero, type Settings } from './arguments.js';
import { Gemm } from './cublaslt.js';
import type { Fusion } from './descriptors.js';
import type { Problem } from './problem.js';
import { planRoute, type Route, type Staging } from './route.js';
import { productShape } from './shapes.js';
import { SmallProduct } from './small.js';

interface Plan {
  readonly problem: Problem;
  readonly small?: SmallProduct;
  /** There is none if it is small, or nothing has to be multiplied. */
  readonly library?: { readonly route: Route; readonly gemm: Gemm };
  /** There is none if the library does it all. */
  readonly epilogue?: Kernel;
}

/** Each is a few kilobytes of host memory. */
export const productPlans = new Cache<Plan>({
  capacity: 1024,
  release: ({ library }) => library?.gemm.close(),
});

/** One more product of -128 and -128 would overflow the int32 sum. */
const mostInt8Terms = 2 ** 17 - 1;
const unfused: Fusion = { hasBias: false, activation: undefined };

function problemOf(a: View, b: View, { into, bias, dtype }: Settings): Problem {
  const shape = productShape(a.shape, b.shape, bias?.shape);
  const output = into ? layoutOf(into) : denseLayout(dtype, shape.result);
  checkShapeOfInto(output, shape.result);
  if (a.dtype === 'int8' && shape.k > mostInt8Terms) {
    const expected = `at most ${mostInt8Terms} for int8, or the sums could overflow`;
    throw outOfRange('The length of the last axis of a', expected, shape.k);
  }
  return { ...shape, a: layoutOf(a), b: layoutOf(b), output, bias: bias && layoutOf(bias) };
}

/** Whether writing the result could change what has yet to be read. */
function overlaps(a: View, b: View, { into, bias }: Settings): boolean {
  return !!into && (into.overlaps(a) || into.overlaps(b) || (!!bias && into.overlaps(bias)));
}

/** Whether the library could write the result itself, given layouts that suit it. */
function canBeDirect(a: View, { bias, activation, alpha, beta, dtype }: Settings): boolean {
  // Its GELU is only the approximation, and has float32's constants.
  if (activation === 'gelu' || (activation === 'gelu-tanh' && dtype === 'float64')) return false;
  if (a.dtype === 'int8')
    return dtype === 'int32' && !bias && !activation && alpha.re === 1 && isZero(beta);
  return !bias || !isComplex(dtype);
}

function* planWithLibrary(
  device: Device,
  problem: Problem,
  settings: Settings,
  isDirect: boolean,
): Steps<Plan> {
  const { dtype, bias, activation, tf32 } = settings;
  const { sum } = dtypes[problem.a.dtype];
  const route = planRoute(problem, isDirect);
  const epilogue = route.temporary && (yield* loadEpilogue(device, sum, dtype));
  const fusion = epilogue ? unfused : ({ hasBias: !!bias, activation } as Fusion);
  const gemm = yield* Gemm.create(device, route, fusion, tf32);
  if (!gemm && !epilogue) return yield* planWithLibrary(device, problem, settings, false);
  if (!gemm)
    throw notSupported(
      `cuBLASLt cannot multiply these matrices of ${problem.a.dtype} on ${device.arch}`,
    );
  try {
    yield* warmUp(device, (job) => gemm.rehearse(job, fusion.hasBias));
  } catch (error) {
    gemm.close();
    throw error;
  }
  return { problem, library: { route, gemm }, ...(epilogue && { epilogue }) };
}

const keys = new LastKey();

function keyOfPlan(a: View, b: View, settings: Settings): string {
  const { into, bias, dtype, activation = '', tf32 } = settings;
  const [output, isDirect] = [into ? keyOf(into) : dtype, canBeDirect(a, settings)];
  const overlap = overlaps(a, b, settings);
  const way = isZero(settings.alpha) ? 'unread' : isDirect;
  return keys.of([keyOf(a), keyOf(b), output, keyOf(bias), activation, way, overlap, tf32]);
}

function obtainPlan(device: Device, a: View, b: View, settings: Settings): Steps<Plan> {
  const [problem, isApart] = [problemOf(a, b, settings), !overlaps(a, b, settings)];
  return productPlans.obtain(device, keyOfPlan(a, b, settings), function* () {
    if (sizeOf(problem.result) === 0) return { problem };
    if (problem.k === 0 || isZero(settings.alpha))
      return {
        problem,
        epilogue: yield* loadEpilogue(device, dtypes[a.dtype].sum, settings.dtype),
      };
    const small = isApart && (yield* SmallProduct.create(device, problem, settings));
    if (small) return { problem, small };
    return yield* planWithLibrary(device, problem, settings, isApart && canBeDirect(a, settings));
  });
}

export function* prepareDense(device: Device, a: View, b: View, settings: Settings): Steps<void> {
  yield* obtainPlan(device, a, b, settings);
  yield* loadCopyKernels(device);
}

function staged(job: Job, matrices: View, { shape, isTransposed }: Staging): View {
  const oriented = isTransposed ? transposed(matrices) : matrices;
  const source = oriented.broadcastTo([...shape.slice(0, -2), ...oriented.shape.slice(-2)]);
  const isPadded = source.size < sizeOf(shape);
  const copy = isPadded ? job.zeros(shape, source.dtype) : job.temporary(shape, source.dtype);
  job.target.copy(source, isPadded ? cropped(copy, source.shape) : copy);
  return copy;
}

const unscaled = scaling(1);

function multiply(
  target: WorkTarget,
  gemm: Gemm,
  a: View,
  b: View,
  product: View,
  fused: Epilogue,
): void {
  const { bias } = fused;
  target.enqueue(function matmul(scope) {
    const from = bias && read(scope, bias);
    gemm.queue(scope, read(scope, a), read(scope, b), write(scope, product), from, fused);
  });
}

function queueWithJob(target: WorkTarget, plan: Plan, a: View, b: View, settings: Settings): View {
  const { problem, small, library, epilogue } = plan;
  return withJob(target, (job) => {
    const output = settings.into ?? job.result(problem.result, settings.dtype);
    small?.queue(target, a, b, output, settings);
    let product: View | undefined;
    if (library) {
      const { route, gemm } = library;
      const left = route.a ? staged(job, a.shape.length > 1 ? a : a.unsqueeze(0), route.a) : a;
      const right = route.b ? staged(job, b.shape.length > 1 ? b : b.unsqueeze(1), route.b) : b;
      product = route.temporary && job.temporary(route.temporary.shape, route.temporary.dtype);
      multiply(target, gemm, left, right, product ?? output, product ? unscaled : settings);
    }
    if (epilogue) {
      const { batch, m, n, result } = problem;
      const input = product && cropped(product, [...batch, m, n]).reshape(result);
      queueEpilogue(job, epilogue, input, output, settings);
    }
    return output;
  });
}

export function queueDense(target: WorkTarget, a: View, b: View, settings: Settings): View {
  const { device } = target;
  const plan =
    productPlans.get(device, keyOfPlan(a, b, settings)) ??
    runSync(obtainPlan(device, a, b, settings));
  const { small, library, epilogue } = plan;
  const { into } = settings;
  if (!into || epilogue || library?.route.a || library?.route.b)
    return queueWithJob(target, plan, a, b, settings);
  // It allocates nothing, and its time is mostly the host's.
  small?.queue(target, a, b, into, settings);
  if (library) multiply(target, library.gemm, a, b, into, settings);
  return into;
}
