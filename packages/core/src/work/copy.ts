import { cuMemcpyPeerAsync } from '@cuda-ts/bindings/driver';
import type { Allocation } from '../allocation/allocation.js';
import { invalidState } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { peerStream } from '../context/peer-stream.js';
import { orderStreams } from '../context/pooled-event.js';
import { denseLayout, type Layout } from '../views/layout.js';
import { spansMeet } from '../views/overlap.js';
import type { Region } from '../views/region.js';
import { areCopyKernelsLoaded, launchCopyKernel } from './copy-kernels.js';
import { type Placed, planCopyKernel, type Runs, runsOf, suitsDriver } from './copy-plan.js';
import { matchEnds, operandOf } from './operand.js';
import { copyLabel, type CopyScope, StreamScope } from './scope.js';

/** One end of a copy. */
export interface CopyEnd extends Placed {
  readonly isPinned: boolean;
}

export function endOf(region: Region, layout: Layout = region): CopyEnd {
  const base = region.address - BigInt(region.byteOffset);
  return { base, layout, isPinned: region.device?.kind === 'pinned' };
}

/** Elements with no gaps, as in scratch or staging memory. */
export function packedEnd(
  base: bigint,
  shape: readonly number[],
  itemSize: number,
  isPinned = false,
): CopyEnd {
  return { base, layout: denseLayout(shape, itemSize), isPinned };
}

/** The driver copies between pinned memory with the CPU, and blocks until the stream is idle. */
function takesKernel(from: CopyEnd, to: CopyEnd, runs: Runs): boolean {
  return from.isPinned && to.isPinned ? runs.axes.length > 0 : !suitsDriver(runs);
}

/** Whether {@link copyLayout} would block, to load the copy kernels. */
export function needsLoading(context: Context, from: CopyEnd, to: CopyEnd, size: number): boolean {
  return !areCopyKernelsLoaded(context) && takesKernel(from, to, runsOf(from, to, size));
}

const mostToBounce = 32 * 2 ** 20;

/** One run from pinned memory to pinned memory, by way of the device's. */
function bounce(scope: CopyScope, { to, from, runBytes: total }: Runs): void {
  const scratch = scope.scratch(Math.min(total, mostToBounce));
  for (let done = 0; done < total; done += mostToBounce) {
    const runBytes = Math.min(total - done, mostToBounce);
    scope.memcpy({ to: scratch, from: from + BigInt(done), runBytes, axes: [] }, 'HtoD');
    scope.memcpy({ to: to + BigInt(done), from: scratch, runBytes, axes: [] }, 'DtoH');
  }
}

/** Between layouts of one shape, which are not empty and do not overlap. Call it in `scope.run`. */
export function copyLayout(scope: CopyScope, from: CopyEnd, to: CopyEnd, itemSize: number): void {
  const runs = runsOf(from, to, itemSize);
  if (takesKernel(from, to, runs)) launchCopyKernel(scope, planCopyKernel(runs));
  else if (from.isPinned && to.isPinned) bounce(scope, runs);
  else scope.memcpy(runs, from.isPinned ? 'HtoD' : to.isPinned ? 'DtoH' : 'DtoD');
}

/**
 * Between two devices, of which neither need reach the other's memory. The driver moves contiguous
 * bytes, through the host if it must, so each device packs or unpacks its own end.
 */
function copyAcross(source: StreamScope, from: Region, target: StreamScope, to: Region): void {
  const { shape, itemSize, byteLength } = to;
  const packedOf = (scope: StreamScope, region: Region): [bigint, Context] =>
    region.contiguous
      ? [region.address, (region.device as Allocation).context]
      : [scope.scratch(byteLength), scope.context];
  source.read(from, 'source');
  target.write(to, 'destination');
  const [sent, sender] = packedOf(source, from);
  const [received, receiver] = packedOf(target, to);
  if (!from.contiguous) {
    orderStreams(source.stream, target.stream);
    const packed = packedEnd(sent, shape, itemSize);
    source.context.run(() => copyLayout(source, endOf(from), packed, itemSize));
  }
  orderStreams(target.stream, source.stream);
  try {
    target.context.run(() => {
      const { handle } = target.stream;
      cuMemcpyPeerAsync(received, receiver.handle, sent, sender.handle, byteLength, handle);
      if (to.contiguous) return;
      copyLayout(target, packedEnd(received, shape, itemSize), endOf(to), itemSize);
    });
  } finally {
    // The source and its scratch memory are free again only after the copy.
    orderStreams(source.stream, target.stream);
  }
}

/** Of a copy between devices, the one end that `context` cannot reach, if there is just one. */
function remoteEnd(context: Context, from: Region, to: Region): Region | undefined {
  const isRemote = ({ device }: Region): boolean =>
    device?.context !== context && device?.block?.isAccessibleFrom(context.gpu) === false;
  if (from.device?.kind !== 'device' || to.device?.kind !== 'device') return undefined;
  if (isRemote(from)) return isRemote(to) ? undefined : from;
  return isRemote(to) ? to : undefined;
}

function copyRemote(scope: StreamScope, from: Region, to: Region, remote: Region): void {
  const { stream } = scope;
  if (stream.isCaptured()) {
    throw invalidState('A copy between devices without peer access cannot be captured in a graph');
  }
  const peer = new StreamScope(peerStream(stream, (remote.device as Allocation).context));
  peer.run(() =>
    remote === from ? copyAcross(peer, from, scope, to) : copyAcross(scope, from, peer, to),
  );
}

/** A copy between CUDA memory in any layouts, which may overlap. */
export function copyMemory(scope: CopyScope, source: unknown, destination: unknown): void {
  const [from, to] = matchEnds(operandOf('source', source), operandOf('destination', destination));
  const { shape, itemSize, byteLength } = to;
  scope.run(() => {
    const remote = byteLength > 0 && remoteEnd(scope.context, from, to);
    if (remote && scope instanceof StreamScope) return copyRemote(scope, from, to, remote);
    scope.read(from, 'source');
    scope.write(to, 'destination');
    const isInPlace = from.address === to.address;
    if (byteLength === 0) return;
    if (!spansMeet(from, to)) return copyLayout(scope, endOf(from), endOf(to), itemSize);
    if (isInPlace && from.byteStrides.join() === to.byteStrides.join()) return;
    const between = packedEnd(scope.scratch(byteLength), shape, itemSize);
    copyLayout(scope, endOf(from), between, itemSize);
    copyLayout(scope, between, endOf(to), itemSize);
  }, copyLabel);
}
