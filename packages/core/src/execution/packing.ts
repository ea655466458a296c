import type { Consumer } from '../context/resource.js';
import { countError, encodeObjects, writeArguments } from './arguments.js';
import type { Plan } from './plan.js';

/** The last argument, however narrow, may be written as 8 bytes. */
const slack = 8;

const blocks = new WeakMap<Plan, { data: DataView; values: Uint8Array[] }>();

/** The part of checking arguments that can run user code. It changes `args`. */
export function readArguments(plan: Plan, args: unknown[]): void {
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);
}

/** Each argument's bytes, as the bindings take them. The kernel's next call overwrites them. */
export function packArguments(plan: Plan, args: unknown[], consumer: Consumer): Uint8Array[] {
  let block = blocks.get(plan);
  if (!block) {
    const { slots } = plan;
    const buffer = new ArrayBuffer(slots.reduce((sum, slot) => sum + slot.parameter.size, slack));
    const values = slots.map((slot) => new Uint8Array(buffer, slot.offset, slot.parameter.size));
    blocks.set(plan, (block = { data: new DataView(buffer), values }));
  }
  writeArguments(block.data, plan.slots, args, consumer);
  return block.values;
}
