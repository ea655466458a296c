import { type CUcontext, type CUgraph, cuGraphDestroy } from '@cuda-ts/bindings/driver';
import { owned } from '@cuda-ts/bindings/support';
import { closedError, invalidState, unlessCode, wrongType } from '../common/errors.js';
import { releaseAll } from '../common/lifetime.js';
import type { Context } from '../context/context.js';
import { CudaObject } from '../context/cuda-object.js';
import { requireDriver } from '../context/driver-release.js';
import type { Partition, Usable } from '../context/driver-stream.js';
import { Image } from '../context/module.js';
import { Resource } from '../context/resource.js';
import type { GraphRecord } from '../execution/kernel-checks.js';
import { RetainedSet } from './retained-set.js';

/** What changes how a graph has to be instantiated or launched. */
export type Trait = 'callbacks' | 'priorities';

/** What one node needs for as long as a graph has it. */
export interface Needs {
  readonly resources: Iterable<Usable>;
  /** Loaded code, its variables and green contexts, which the driver's graph refers to for as long as it exists. */
  readonly code: Iterable<Usable>;
  readonly traits: ReadonlySet<Trait>;
  readonly kernelNames: readonly string[];
}

/** The definitions that are bodies of conditional nodes. */
export const bodies = new WeakSet<object>();

/**
 * A top-level `CUgraph`, with the state that it shares with the bodies in it. Its instances retain
 * it. It refers to no node, so that a definition that is dropped can be collected.
 */
export class RootGraph extends Resource {
  readonly handle: CUgraph;
  readonly operands = new RetainedSet();
  readonly code = new RetainedSet();
  /** What other libraries' work was said to use. */
  readonly extras = new Set<Usable>();
  /** Of every kernel that it has had. */
  readonly kernelNames = new Set<string>();
  /** How many nodes have each. */
  readonly traits: Record<Trait, number> = { callbacks: 0, priorities: 0 };
  /** Where its kernels with checks report. Their nodes retain it. */
  failureRecord: GraphRecord | undefined;
  unusedConditions = 0;
  hasConditionals = false;
  hasMemory = false;
  /** Each instance that the driver still has. One that is closed can be made to go at once. */
  readonly instances = new Set<{ destroyNow?: () => void }>();
  /** The graph or body whose callback is running, which alone can be added to. */
  recording: CUgraph | undefined;
  /** What left it incomplete. */
  failure: { readonly cause: unknown } | undefined;

  constructor(
    context: Context,
    readonly partition: Partition | undefined,
  ) {
    requireDriver('12.3', 'A graph');
    const handle = context.run(() => owned.cuGraphCreate(0));
    const destroy = (): void => releaseAll([() => cuGraphDestroy(handle), () => this.code.clear()]);
    super(context, destroy, partition && [partition]);
    this.handle = handle;
  }

  /** The root of a `GraphDefinition`. Throws unless that can be instantiated or embedded. */
  static ofComplete(definition: unknown): RootGraph {
    const root = CudaObject.resourceOf(definition);
    if (!(root instanceof RootGraph))
      throw wrongType('definition', 'a GraphDefinition', definition);
    root.checkOpen();
    if (bodies.has(definition as object)) {
      throw invalidState('The body of a conditional node is part of its graph, and not one itself');
    }
    if (root.recording) throw invalidState('The graph is still being captured');
    root.checkIntact();
    if (root.unusedConditions === 0) return root;
    throw invalidState('The graph has a condition that no if, while or switch node uses');
  }

  /** Closing it releases its arrays. */
  override get canBeKept(): boolean {
    return false;
  }

  /** The driver then lets it have one instance at a time, and does not copy it. */
  get isSingleUse(): boolean {
    return this.hasConditionals || this.hasMemory;
  }

  /** The context that its nodes run in. */
  get nodeContext(): CUcontext {
    return (this.partition ?? this.context).handle;
  }

  /** It may block, to destroy those that are closed. */
  hasInstance(): boolean {
    this.context.run(() => this.instances.forEach(({ destroyNow }) => destroyNow?.()));
    return this.instances.size > 0;
  }

  checkOpen(): void {
    if (this.closed) throw closedError('The graph definition');
    this.context.throwIfLost();
  }

  fail(cause: unknown): void {
    // Until its stack is read, an error refers to its frames' objects, and so to the definition.
    if (cause instanceof Error) Reflect.get(cause, 'stack');
    this.failure ??= { cause };
  }

  checkIntact(): void {
    this.checkOpen();
    if (!this.failure) return;
    const message = 'The graph is incomplete, because an error interrupted the recording of a part';
    throw invalidState(message, this.failure);
  }

  /** `graph` is itself, or one of the bodies in it. */
  checkEditable(graph: CUgraph): void {
    this.checkOpen();
    if (!this.recording || this.recording === graph) return;
    const message = 'Inside the callback for a body, only the builder that it is given can be used';
    throw invalidState(message);
  }

  addNeeds({ resources, code, traits, kernelNames }: Needs): void {
    for (const name of kernelNames) this.kernelNames.add(name);
    for (const resource of resources) this.operands.add(resource);
    for (const each of code) this.code.add(each);
    for (const trait of traits) this.traits[trait]++;
  }

  removeNeeds({ resources, code, traits }: Needs): void {
    for (const trait of traits) this.traits[trait]--;
    for (const resource of resources) this.operands.remove(resource);
    for (const each of code) this.code.remove(each);
  }

  /** Keeps something that no node of ours stands for. */
  addExtra(resource: Usable): void {
    if (this.extras.has(resource)) return;
    (resource instanceof Image ? this.code : this.operands).add(resource);
    this.extras.add(resource);
  }

  override close(): void {
    releaseAll([() => super.close(), () => this.operands.clear()]);
  }
}

/** The ids that profilers show. Drivers for CUDA 13.0 and earlier do not tell them. */
export function readId<T>(context: Context, read: () => T): T | undefined {
  return unlessCode('ERR_CUDA_FUNCTION_NOT_FOUND', () => context.run(read));
}
