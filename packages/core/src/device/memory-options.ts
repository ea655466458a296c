// Options of a stream's methods, and what they are to the driver.
import {
  type CUmemcpyAttributes,
  CUmemcpyFlags,
  CUmemcpySrcAccessOrder,
  type CUmemLocation,
} from '@cuda-ts/bindings/driver';
import {
  checkArray,
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkOptions,
  isRecord,
} from '../common/checks.js';
import { wrongType } from '../common/errors.js';
import { nowhere, onDevice, onHost, onNumaNode } from '../memory/location.js';
import type { Device } from './device.js';
import { gpusOfDevices } from './identity.js';

/** One NUMA node of the host. */
export interface NumaNode {
  /** Its number, or `'current'` for the one that the calling thread runs on. */
  readonly numaNode: number | 'current';
}

/** A place where managed memory can be. */
export type MemoryLocation = Device | 'host' | NumaNode;

/** Options of {@link Stream.discard}. */
export interface DiscardOptions {
  /** Where its next contents will be written: one place for all, or one for each. */
  readonly prefetchTo?: MemoryLocation | readonly MemoryLocation[] | undefined;
}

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

export function checkNumaNode(what: string, node: unknown): number {
  return checkInteger(what, node, 0, 2 ** 31 - 1);
}

export function locationOf(what: string, value: unknown): CUmemLocation {
  if (value === 'host') return onHost;
  const gpu = gpusOfDevices.get(value as object);
  if (gpu) return onDevice(gpu);
  if (!isRecord(value) || !('numaNode' in value)) {
    throw wrongType(what, "a Device, 'host' or { numaNode }", value);
  }
  checkOptions(what, value, ['numaNode']);
  const { numaNode } = value;
  return onNumaNode(
    numaNode === 'current' ? numaNode : checkNumaNode(`${what}.numaNode`, numaNode),
  );
}

export function oneOrEach<T>(
  what: string,
  value: unknown,
  check: (what: string, value: unknown) => T,
): T | T[] {
  return Array.isArray(value) ? checkArray(what, value, check) : check(what, value);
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
  const orders = ['stream', 'duringCall', 'any'] as const;
  return {
    srcAccessOrder: accessOrders[checkOneOf(`${what}.sourceAccess`, sourceAccess, orders)],
    srcLocHint: hint('sourceLocation'),
    dstLocHint: hint('destinationLocation'),
    flags: checkBoolean(`${what}.overlapWithCompute`, overlapWithCompute)
      ? CUmemcpyFlags.CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE
      : 0,
  };
}
