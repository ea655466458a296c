import {
  type CUmemcpyAttributes,
  cuMemcpyAsync,
  cuMemcpyBatchAsync,
  CUmemcpySrcAccessOrder,
} from '@cuda-ts/bindings/driver';
import { checkArray } from '../common/checks.js';
import {
  hasCode,
  invalidState,
  notSupported,
  show,
  withCode,
  wrongValue,
} from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { checkWritable, contiguousOperandOf, type Operand } from './operand.js';

interface Copy {
  readonly from: Operand;
  readonly to: Operand;
  readonly attributes: CUmemcpyAttributes;
}

/** An argument, and the value that errors show for it. */
type End = Operand & { readonly value: unknown };

function endOf(what: string, value: unknown): End {
  return { ...contiguousOperandOf(what, value), value };
}

function pair(from: End, to: End, attributes: CUmemcpyAttributes): Copy {
  const [a, b] = [from.region, to.region];
  const typed = a.type && b.type;
  if (
    a.byteLength !== b.byteLength ||
    (typed && (a.type.key !== b.type.key || a.shape.join() !== b.shape.join()))
  ) {
    throw wrongValue(to.what, `of the same type and shape as ${show(from.value)}`, to.value);
  }
  checkWritable(to);
  return { from, to, attributes };
}

function pairUp(sources: unknown, destinations: unknown, how: Attributes): Copy[] {
  const froms = checkArray('sources', sources, endOf);
  const tos = checkArray('destinations', destinations, endOf);
  const expected = `${froms.length}, one for each source`;
  if (tos.length !== froms.length)
    throw wrongValue('The number of destinations', expected, tos.length);
  if (Array.isArray(how) && how.length !== froms.length) {
    throw wrongValue('The number of options', expected, how.length);
  }
  return froms.map((from, i) =>
    pair(from, tos[i] as End, Array.isArray(how) ? (how[i] as CUmemcpyAttributes) : how),
  );
}

/** The copies of a batch run in no order, so none may touch what another writes. */
function checkIndependent(copies: readonly Copy[]): void {
  const spans = copies
    .flatMap(({ from, to }) => [from, to])
    .map(({ what, region: { address, byteLength } }, i) => ({
      what,
      start: address,
      end: address + BigInt(byteLength),
      written: i % 2 === 1,
    }))
    .sort((a, b) => Number(a.start - b.start));
  type Span = (typeof spans)[number];
  let furthest: Span | undefined;
  let furthestWritten: Span | undefined;
  for (const span of spans) {
    const rival = span.written ? furthest : furthestWritten;
    if (rival && rival.end > span.start) {
      const message = `${span.what} overlaps ${rival.what}, and a batch copies in no set order`;
      throw withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
    }
    if (!furthest || span.end > furthest.end) furthest = span;
    if (span.written) furthestWritten = span;
  }
}

function copyOneByOne({ handle }: Queue, copies: readonly Copy[], cause: unknown): void {
  const duringCall = CUmemcpySrcAccessOrder.CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  if (copies.some(({ attributes }) => attributes.srcAccessOrder === duringCall)) {
    throw notSupported("sourceAccess: 'duringCall' needs a driver for CUDA 12.8 or later", cause);
  }
  for (const { from, to } of copies) {
    cuMemcpyAsync(to.region.address, from.region.address, to.region.byteLength, handle);
  }
}

/** One set for the whole batch, or one for each copy. */
export type Attributes = CUmemcpyAttributes | CUmemcpyAttributes[];

function enqueue(queue: Queue, all: readonly Copy[], how: Attributes): void {
  const copies = all.filter(({ to }) => to.region.byteLength > 0);
  checkIndependent(copies);
  queue.checkUsable();
  if (queue.isCapturing()) throw invalidState('A batch of copies cannot be captured in a graph');
  for (const { from, to } of copies) {
    for (const { allocation, what } of [from, to]) queue.use(allocation, what);
  }
  if (copies.length === 0) return;
  const attributes = Array.isArray(how) ? copies.map((copy) => copy.attributes) : [how];
  queue.context.run(() => {
    try {
      cuMemcpyBatchAsync(
        copies.map(({ to }) => to.region.address),
        copies.map(({ from }) => from.region.address),
        copies.map(({ to }) => to.region.byteLength),
        attributes,
        [...attributes.keys()],
        queue.handle,
      );
    } catch (error) {
      if (!hasCode(error, 'ERR_CUDA_FUNCTION_NOT_FOUND')) throw error;
      copyOneByOne(queue, copies, error);
    }
  });
}

export function copyBatch(
  queue: Queue,
  sources: unknown,
  destinations: unknown,
  how: Attributes,
): void {
  enqueue(queue, pairUp(sources, destinations, how), how);
}

/** A batch of one, whose errors name the arguments of `copy`. */
export function copyWith(
  queue: Queue,
  source: unknown,
  destination: unknown,
  how: CUmemcpyAttributes,
): void {
  enqueue(queue, [pair(endOf('source', source), endOf('destination', destination), how)], how);
}
