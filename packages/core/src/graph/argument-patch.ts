import type { CUgraphExec, CUgraphNode } from '@cuda-ts/bindings/driver';
import {
  describeKernelNode,
  kernelValuesOf,
  nextKernelValues,
  setKernelNode,
} from '@cuda-ts/bindings/support';
import type { Context } from '../context/context.js';
import type { Consumer, Resource } from '../context/resource.js';
import { readArguments, writeArguments } from '../execution/arguments.js';
import type { Plan } from '../execution/plan.js';
import { Allocation } from '../memory/allocation.js';
import { Kept } from '../memory/kept.js';
import type { Holdings } from './holdings.js';
import { type KernelCall, splitValues, withArguments } from './kernel-work.js';
import { explainNodeRefusal } from './mismatch.js';
import type { Node } from './node.js';
import type { Work } from './work.js';

/** Whether its arguments are all that it uses, and reading them runs no user code. */
export function isPatchable({ call, operations, graphMemory, conditions }: Work): boolean {
  if (!call || operations.length === 0 || graphMemory.size + conditions.size > 0) return false;
  return !call.launchable.plan.takesObjects && !call.shape.attributes.window;
}

/**
 * The arguments of a kernel's node in an instance. It takes them over from the node's work, so that
 * changing them costs little more than the driver's call.
 */
export class ArgumentPatch implements Consumer {
  readonly context: Context;
  /** The work that it was made from, without the arguments and what they use. */
  readonly rest: Work;
  /** What the instance holds for the arguments. */
  operands: readonly Resource[];
  readonly #plan: Plan;
  readonly #description: ArrayBuffer;
  #args: readonly unknown[];
  #incoming: Resource[] = [];
  #needsPlanning = false;

  constructor(graph: CUgraphExec, node: Node, work: Work) {
    const { launchable, values } = work.call as KernelCall;
    const { slots, offsets } = (this.#plan = launchable.plan);
    this.context = work.context;
    this.rest = withArguments(work, [], [], []);
    this.operands = [...work.resources];
    this.#args = (work.parameters as { args: readonly unknown[] }).args;
    this.#description = describeKernelNode(
      [this.context.handle, graph, node.handles[0] as CUgraphNode],
      work.operations[0]?.params.kernel ?? {},
      offsets,
      slots.reduce((sum, slot) => sum + slot.parameter.size, 0),
    );
    this.#values().forEach((value, i) => value.set(values[i] ?? []));
  }

  use(resource: Resource, what: string): void {
    if (resource instanceof Allocation ? !resource.block?.inGraph : resource instanceof Kept) {
      resource.checkFor(this.context, what);
      this.#incoming.push(resource);
    } else {
      this.#needsPlanning = true;
    }
  }

  /** False, with nothing changed, if an argument is graph memory, a condition or a graph. */
  set(args: unknown[], held: Holdings): boolean {
    const plan = this.#plan;
    const incoming: Resource[] = (this.#incoming = []);
    this.#needsPlanning = false;
    readArguments(plan, args);
    writeArguments(nextKernelValues(), plan.slots, args, this);
    if (this.#needsPlanning) return false;
    try {
      setKernelNode(this.#description);
    } catch (error) {
      throw explainNodeRefusal(this.context.interpret(error), this.rest);
    }
    const { operands } = this;
    this.operands = incoming;
    this.#args = args;
    held.replace(operands, incoming);
    return true;
  }

  toWork(): Work {
    const values = this.#values().map((value) => value.slice());
    return withArguments(this.rest, this.#args, values, this.operands);
  }

  #values(): Uint8Array[] {
    return splitValues(this.#plan, kernelValuesOf(this.#description));
  }
}
