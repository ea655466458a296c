import { cuCtxGetStreamPriorityRange } from '@cuda-ts/bindings/driver';
import { checkInteger } from '../common/checks.js';
import type { Context } from './context.js';

/** The priorities of a device's streams. The greatest is the lowest number. */
export interface PriorityRange {
  /** The least urgent, which is the default. */
  readonly least: number;
  /** The most urgent. */
  readonly greatest: number;
}

export function priorityRangeOf(context: Context): PriorityRange {
  const { leastPriority, greatestPriority } = context.run(cuCtxGetStreamPriorityRange);
  return { least: leastPriority, greatest: greatestPriority };
}

/** The driver would silently take the nearest that it has. */
export function checkPriority(context: Context, priority: unknown): number {
  if (priority === undefined) return 0;
  const { least, greatest } = priorityRangeOf(context);
  return checkInteger('priority', priority, greatest, least);
}
