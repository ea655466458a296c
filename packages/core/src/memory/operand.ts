import { closedError, show, withCode, wrongType } from '../common/errors.js';
import { type Region, regionOf } from '../views/region.js';
import type { Allocation } from './allocation.js';

/** An argument that is CUDA memory. */
export interface Operand {
  /** What errors call it. */
  readonly what: string;
  readonly region: Region;
  readonly allocation: Allocation;
}

export function operandOf(what: string, value: unknown): Operand {
  const region = regionOf(value);
  if (!region?.device) throw wrongType(what, 'a buffer, an array or a view of CUDA memory', value);
  if (region.device.closed) throw closedError(what);
  return { what, region, allocation: region.device as Allocation };
}

export function contiguousOperandOf(what: string, value: unknown): Operand {
  const operand = operandOf(what, value);
  if (operand.region.contiguous) return operand;
  const message = `${what} must be contiguous, but got ${show(value)}`;
  throw withCode('ERR_NOT_CONTIGUOUS', new TypeError(message));
}

export function checkWritable({ what, region }: Pick<Operand, 'what' | 'region'>): void {
  if (region.readonly) throw withCode('ERR_READ_ONLY', new TypeError(`${what} is read-only`));
}
