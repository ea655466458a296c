import type { CUgraphExec, CUgraphNode } from '@cuda-ts/bindings/driver';
import {
  describeKernelNode,
  kernelValuesOf,
  nextKernelValues,
  setKernelNode,
} from '@cuda-ts/bindings/support';
import { Access } from '../allocation/access.js';
import type { Usable } from '../context/driver-stream.js';
import { readArguments } from '../execution/argument.js';
import { writeArguments } from '../execution/arguments.js';
import type { Plan } from '../execution/plan.js';
import { TextureResource } from '../texture/array.js';
import { Scope } from '../work/scope.js';
import { addLaunch, splitValues } from './kernel-work.js';
import { explainNodeRefusal } from './mismatch.js';
import type { RetainedSet } from './retained-set.js';
import { type KernelCall, Work } from './work.js';

/** Whether its arguments are all that it uses, and reading them runs no user code. */
export function isPatchable({ call, operations, graphMemory, conditions }: Work): boolean {
  if (!call || operations.length === 0 || graphMemory.size + conditions.size > 0) return false;
  return !call.setup.plan.takesObjects && !call.setup.attributes.window;
}

/** What the arguments of the running `set` use. As a field, it would keep each patch's last list alive. */
let incoming: Usable[] = [];

/**
 * The arguments of a kernel's node in an instance. It takes them over from the node's work, so that
 * changing them costs little more than the driver's call.
 */
export class ArgumentPatch extends Scope {
  /** The work that it was made from, without the arguments and what they use. */
  readonly rest: Work;
  /** What the instance retains for the arguments. */
  readonly operands: Usable[];
  readonly #plan: Plan;
  readonly #description: ArrayBuffer;
  #args: readonly unknown[];
  #needsPlanning = false;

  constructor(graph: CUgraphExec, node: CUgraphNode, work: Work) {
    super(work.context, null);
    const { setup, values } = work.call as KernelCall;
    const { offsets, byteLength } = (this.#plan = setup.plan);
    this.rest = withArguments(work, [], [], []);
    this.operands = [...work.resources];
    this.#args = (work.parameters as { args: readonly unknown[] }).args;
    this.#description = describeKernelNode(
      [this.context.handle, graph, node],
      work.operations[0]?.params.kernel ?? {},
      Uint16Array.from(offsets),
      byteLength,
    );
    this.#values().forEach((value, i) => value.set(values[i] ?? []));
  }

  use(resource: Usable, what: string): void {
    const isPlain =
      resource instanceof Access
        ? !resource.allocation.block?.inGraph
        : resource instanceof TextureResource;
    if (!isPlain) return void (this.#needsPlanning = true);
    resource.checkFor(this.context, what);
    incoming.push(resource);
  }

  /** False, with nothing changed, if an argument is graph memory, a condition or a graph. */
  set(args: unknown[], retained: RetainedSet): boolean {
    const plan = this.#plan;
    const { operands } = this;
    const after: Usable[] = (incoming = []);
    this.#needsPlanning = false;
    readArguments(plan, args);
    const values = nextKernelValues();
    writeArguments(values, plan.slots, args, this);
    if (plan.checks) this.rest.call?.record?.writeArgument(values, plan.checks.offset);
    if (this.#needsPlanning) return false;
    try {
      setKernelNode(this.#description);
    } catch (error) {
      throw explainNodeRefusal(this.context.interpret(error), this.rest);
    }
    this.#args = args;
    // The old ones change places with the new, since releasing them can run user code.
    const replaced: (Usable | undefined)[] = after;
    const count = after.length;
    for (let i = 0; i < count || i < operands.length; i++) {
      const [was, is] = [operands[i], after[i]];
      if (is && is !== was) retained.add((operands[i] = is));
      replaced[i] = is === was ? undefined : was;
    }
    if (operands.length > count) operands.length = count;
    for (const was of replaced) if (was) retained.remove(was);
    return true;
  }

  toWork(): Work {
    const values = this.#values().map((value) => value.slice());
    return withArguments(this.rest, this.#args, values, [...this.operands]);
  }

  #values(): Uint8Array[] {
    return splitValues(this.#plan, kernelValuesOf(this.#description));
  }
}

/** Patchable work, with other arguments that have been checked. */
function withArguments(
  { root, parameters, call }: Work,
  args: readonly unknown[],
  values: Uint8Array[],
  operands: readonly Usable[],
): Work {
  const work = new Work(root, 'kernel', { ...parameters, args });
  for (const operand of operands) work.resources.add(operand);
  addLaunch(work, { ...(call as KernelCall), values, operands });
  return work;
}
