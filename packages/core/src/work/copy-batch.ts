import {
  cuMemcpyAsync,
  type CUmemcpyAttributes,
  cuMemcpyBatchAsync,
  CUmemcpyFlags,
  CUmemcpySrcAccessOrder,
  type CUmemLocation,
} from '@cuda-ts/bindings/driver';
import { locationOf, type MemoryLocation, nowhere } from '../allocation/location.js';
import { checkArray, checkBoolean, checkKeyOf, checkOptions, oneOrEach } from '../common/checks.js';
import {
  hasCode,
  invalidState,
  notSupported,
  show,
  withCode,
  wrongValue,
} from '../common/errors.js';
import type { DriverStream } from '../context/driver-stream.js';
import { isSameShape } from '../views/layout.js';
import type { Region } from '../views/region.js';
import { checkWritable, contiguousOperandOf, type Operand } from './operand.js';
import { copyLabel, type StreamScope } from './scope.js';

/** Options of {@link Stream.copyBatch}. */
export interface CopyOptions {
  /**
   * When the source is read: in `'stream'` order, which is the default, `'duringCall'`, or at
   * `'any'` time until the copy is over. The last two do not wait for earlier work.
   */
  readonly sourceAccess?: 'stream' | 'duringCall' | 'any' | undefined;
  /** A hint of where a managed source now is. */
  readonly sourceLocation?: MemoryLocation | undefined;
  /** A hint of where a managed destination now is. */
  readonly destinationLocation?: MemoryLocation | undefined;
  /** A hint to leave the multiprocessors to kernels. */
  readonly overlapWithCompute?: boolean | undefined;
}

const accessOrders = {
  stream: CUmemcpySrcAccessOrder.CU_MEMCPY_SRC_ACCESS_ORDER_STREAM,
  duringCall: CUmemcpySrcAccessOrder.CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL,
  any: CUmemcpySrcAccessOrder.CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
};

export function copyAttributesOf(what: string, options: unknown, call: string): CUmemcpyAttributes {
  const known = ['sourceAccess', 'sourceLocation', 'destinationLocation', 'overlapWithCompute'];
  checkOptions(call, options, known);
  const { sourceAccess = 'stream', overlapWithCompute = false, ...hints } = options as CopyOptions;
  const hint = (key: keyof typeof hints): CUmemLocation =>
    hints[key] === undefined ? nowhere : locationOf(`${what}.${key}`, hints[key]);
  return {
    srcAccessOrder: accessOrders[checkKeyOf(`${what}.sourceAccess`, sourceAccess, accessOrders)],
    srcLocHint: hint('sourceLocation'),
    dstLocHint: hint('destinationLocation'),
    flags: checkBoolean(`${what}.overlapWithCompute`, overlapWithCompute)
      ? CUmemcpyFlags.CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE
      : 0,
  };
}

interface Copy {
  readonly from: Operand;
  readonly to: Operand;
  readonly attributes: CUmemcpyAttributes;
}

function pair(from: Operand, to: Operand, attributes: CUmemcpyAttributes): Copy {
  const [a, b] = [from.region, to.region];
  const typed = a.type && b.type;
  if (
    a.byteLength !== b.byteLength ||
    (typed && (a.type.key !== b.type.key || !isSameShape(a.shape, b.shape)))
  ) {
    throw wrongValue(to.what, `of the same type and shape as ${show(from.value)}`, to.value);
  }
  checkWritable(to);
  return { from, to, attributes };
}

/** The copies of a batch run in no order, so none may touch what another writes. */
function checkIndependent(copies: readonly Copy[]): void {
  const origins = new Map<object, bigint>();
  const startOf = ({ address, byteOffset, device }: Region): bigint => {
    const physical = device?.block?.physical;
    if (!physical) return address;
    // A virtual buffer and its grown twin have two addresses, so both get one past all real ones.
    if (!origins.has(physical)) origins.set(physical, BigInt(origins.size + 1) << 64n);
    return (origins.get(physical) as bigint) + BigInt(byteOffset);
  };
  const spans = copies
    .flatMap(({ from, to }) => [from, to])
    .map(({ what, region }, i) => {
      const start = startOf(region);
      return { what, start, end: start + BigInt(region.byteLength), written: i % 2 === 1 };
    })
    .sort((a, b) => Number(a.start - b.start));
  type Span = (typeof spans)[number];
  let furthest: Span | undefined;
  let furthestWritten: Span | undefined;
  for (const span of spans) {
    const earlier = span.written ? furthest : furthestWritten;
    if (earlier && earlier.end > span.start) {
      const message = `${span.what} overlaps ${earlier.what}, and a batch copies in no set order`;
      throw withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
    }
    if (!furthest || span.end > furthest.end) furthest = span;
    if (span.written) furthestWritten = span;
  }
}

function copyOneByOne({ handle }: DriverStream, copies: readonly Copy[], cause: unknown): void {
  const duringCall = CUmemcpySrcAccessOrder.CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  if (copies.some(({ attributes }) => attributes.srcAccessOrder === duringCall)) {
    throw notSupported("sourceAccess: 'duringCall' needs a driver for CUDA 12.8 or later", cause);
  }
  for (const { from, to } of copies) {
    cuMemcpyAsync(to.region.address, from.region.address, to.region.byteLength, handle);
  }
}

/** `areAlike` if all have the same attributes. */
function queueBatch(scope: StreamScope, all: readonly Copy[], areAlike: boolean): void {
  const { stream } = scope;
  const copies = all.filter(({ to }) => to.region.byteLength > 0);
  checkIndependent(copies);
  scope.run(() => {
    if (stream.isCapturing()) throw invalidState('A batch of copies cannot be captured in a graph');
    for (const { from, to } of copies) {
      scope.read(from.region, from.what);
      scope.write(to.region, to.what);
    }
    const sources = copies.map(({ from }) => from.region.address);
    const destinations = copies.map(({ to }) => to.region.address);
    if (copies.length === 0) return;
    const sizes = copies.map(({ to }) => to.region.byteLength);
    const sets = (areAlike ? copies.slice(0, 1) : copies).map(({ attributes }) => attributes);
    try {
      cuMemcpyBatchAsync(destinations, sources, sizes, sets, [...sets.keys()], stream.handle);
    } catch (error) {
      if (!hasCode(error, 'ERR_CUDA_FUNCTION_NOT_FOUND')) throw error;
      copyOneByOne(stream, copies, error);
    }
  }, copyLabel);
}

export function copyBatch(
  scope: StreamScope,
  sources: unknown,
  destinations: unknown,
  options: unknown,
): void {
  const how = oneOrEach('options', options, (what, one) =>
    copyAttributesOf(what, one, 'copyBatch'),
  );
  const froms = checkArray('sources', sources, contiguousOperandOf);
  const tos = checkArray('destinations', destinations, contiguousOperandOf);
  const sets = Array.isArray(how) ? how : froms.map(() => how);
  for (const [what, { length }] of Object.entries({ destinations: tos, options: sets })) {
    if (length === froms.length) continue;
    throw wrongValue(`The number of ${what}`, `${froms.length}, one for each source`, length);
  }
  const copies = froms.map((from, i) =>
    pair(from, tos[i] as Operand, sets[i] as CUmemcpyAttributes),
  );
  queueBatch(scope, copies, !Array.isArray(how));
}

/** A batch of one, whose errors name the arguments of `copy`. */
export function copyWithAttributes(
  scope: StreamScope,
  source: unknown,
  destination: unknown,
  attributes: CUmemcpyAttributes,
): void {
  const from = contiguousOperandOf('source', source);
  queueBatch(
    scope,
    [pair(from, contiguousOperandOf('destination', destination), attributes)],
    true,
  );
}
