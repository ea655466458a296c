// Queues a transform: a copy where cuFFT needs one, the plan, and the scaling.
import type { Device, Kernel, WorkTarget } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import { runSync, type Steps } from '@cuda-ts/core/steps';
import { Cache } from '../engine/cache.js';
import type { View } from '../engine/dtypes.js';
import { loadEpilogue, queueEpilogue, scaling } from '../engine/epilogue.js';
import { type Job, read, withJob, write } from '../engine/job.js';
import { launchOver, loadCopyKernels, loadKernels } from '../engine/kernels.js';
import { cropped, denseLayout, keyOf, layoutOf } from '../engine/layout.js';
import type { Call } from './arguments.js';
import { makePlan, type Plan } from './cufft.js';
import { planRoute, type Route } from './route.js';

/** All that a call needs to be queued at once. */
interface Ready {
  readonly route: Route;
  readonly plan: Plan;
  /** Copies the input in place of core, to make it complex or to scale it on the way. */
  readonly convert: Kernel | undefined;
  readonly makeHermitian: Kernel | undefined;
  readonly scale: Kernel | undefined;
}

/** A plan's tables can be several times the size of one signal, so a long one counts for many. */
export const fftPlans = new Cache<Ready>({
  capacity: 128,
  weightOf: ({ route }) => Math.ceil(sizeOf(route.geometry.lengths) / 2 ** 19),
  release: ({ plan }) => plan.close(),
});

/** cuFFT works in place only if each element keeps its place. */
function overlaps({ x, into }: Call): boolean {
  return into !== undefined && into !== x && into.overlaps(x);
}

function keyOfCall(call: Call): string {
  const { kind, x, into, axes, lengths, scale } = call;
  return `${kind} ${call.isInverse} ${keyOf(x)} ${keyOf(into)} ${axes.join()} ${lengths.join()} ${scale === 1} ${overlaps(call)}`;
}

function routeOf(call: Call): Route {
  const { kind, x, into, input, output } = call;
  const mustCopy =
    // This transform overwrites its input.
    kind === 'c2r' ||
    x.dtype !== input.dtype ||
    input.shape.some((extent, axis) => extent > (x.shape[axis] as number)) ||
    overlaps(call);
  const to = into ? layoutOf(into) : denseLayout(output.dtype, output.shape);
  return planRoute(call, mustCopy ? undefined : layoutOf(x), to);
}

function* getReady(device: Device, call: Call): Steps<Ready> {
  const { kind, x, input, output } = call;
  const route = routeOf(call);
  // Our kernel is as quick as core's copy unless that transposes.
  const scalesInput = route.copiesInput && x.strides[route.order.at(-1) as number] === 1;
  const isScaled = call.scale !== 1;
  const convert =
    x.dtype !== input.dtype || (isScaled && scalesInput)
      ? yield* loadEpilogue(device, x.dtype, input.dtype)
      : undefined;
  const scale =
    isScaled && !convert ? yield* loadEpilogue(device, output.dtype, output.dtype) : undefined;
  const spectrum =
    kind === 'c2r' ? yield* loadKernels(device, 'spectrum', { T: input.dtype }) : undefined;
  const plan = yield* makePlan(device, route.geometry, call.isInverse);
  return { route, plan, convert, scale, makeHermitian: spectrum?.getKernel('make_hermitian') };
}

function obtain(device: Device, call: Call): Steps<Ready> {
  return fftPlans.obtain(device, keyOfCall(call), () => getReady(device, call));
}

export function* prepareTransform(device: Device, call: Call): Steps<void> {
  if (sizeOf(call.output.shape) === 0) return;
  yield* obtain(device, call);
  yield* loadCopyKernels(device);
}

function copyInput(
  job: Job,
  { x, input, scale }: Call,
  { route, convert, makeHermitian }: Ready,
): View {
  const { target } = job;
  const kept = cropped(x, input.shape).permute(route.order);
  const shape = route.order.map((axis) => input.shape[axis] as number);
  const isPadded = kept.size < sizeOf(shape);
  const copy = isPadded ? job.zeros(shape, input.dtype) : job.temporary(shape, input.dtype);
  const part = isPadded ? cropped(copy, kept.shape) : copy;
  if (convert) queueEpilogue(job, convert, kept, part, scaling(scale));
  else target.copy(kept, part);
  if (makeHermitian) {
    const { lengths } = route.geometry;
    const [rows, columns, length] = [1, 1, ...lengths].slice(-3) as [number, number, number];
    const [bins, edges] = [shape.at(-1) as number, length % 2 === 0 ? 2 : 1];
    const count = (copy.size / bins) * edges;
    launchOver(target, makeHermitian, count, copy, count, rows, columns, bins, edges);
  }
  return copy;
}

export function queueTransform(target: WorkTarget, call: Call): View {
  const { x, into, output, isInverse } = call;
  const ready = sizeOf(output.shape) > 0 && runSync(obtain(target.device, call));
  return withJob(target, (job) => {
    const result = into ?? job.result(output.shape, output.dtype);
    if (!ready) return result;
    const { route, plan, scale } = ready;
    const from = route.copiesInput ? copyInput(job, call, ready) : x;
    const ordered = route.copiesOutput ? result.permute(route.order) : undefined;
    const to = ordered ? job.temporary(ordered.shape, output.dtype) : result;
    target.enqueue(function fft(scope) {
      plan.queue(scope, read(scope, from), write(scope, to), isInverse);
    });
    if (scale) queueEpilogue(job, scale, to, to, scaling(call.scale));
    if (ordered) target.copy(to, ordered);
    return result;
  });
}
