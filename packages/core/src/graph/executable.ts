import {
  type CUgraphExec,
  cuGraphExecDestroy,
  cuGraphExecNodeSetParams,
  cuGraphExecUpdate,
  cuGraphUpload,
} from '@cuda-ts/bindings/driver';
import { launchGraph } from '@cuda-ts/bindings/support';
import { closedError, invalidState } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { callAfterWork } from '../execution/callbacks.js';
import { Kept } from '../memory/kept.js';
import { ArgumentPatch, isPatchable } from './argument-patch.js';
import type { Definition } from './definition.js';
import { Holdings } from './holdings.js';
import { instantiate } from './instantiate.js';
import { GraphBlock } from './memory.js';
import { checkSameForm, explainNodeRefusal, explainRefusal, mismatch } from './mismatch.js';
import type { Node } from './node.js';
import { rewrite } from './operations.js';
import { withChangedWork } from './planning.js';
import { flatten, pair, type Slot, slotsOf } from './slots.js';
import { isOn, Switchboard } from './switching.js';
import type { Work } from './work.js';

const switchable = ['kernel', 'copy', 'fill'];

function blocksOf({ type, resources }: Work): GraphBlock[] {
  return type === 'allocate' ? [...resources].filter((each) => each instanceof GraphBlock) : [];
}

/** What a run needs that no node stands for. */
function extrasOf({ extras, partition }: Definition): Resource[] {
  return partition ? [...extras, partition] : [...extras];
}

function checkPresent({ node }: Slot): void {
  if (node.isPresent) return;
  throw invalidState('The node has been removed from its definition, by which the driver finds it');
}

/** An instance of a definition. As a resource, it is what a kernel that launches it keeps. */
export class Executable implements Resource {
  readonly context: Context;
  readonly handle: CUgraphExec;
  readonly #slots: readonly Slot[];
  /** By the nodes of its definition, and of each that it has been updated from. */
  readonly #slotOf = new WeakMap<Node, Slot>();
  readonly #held = new Holdings();
  readonly #kept: Kept;
  readonly #switches: Switchboard;
  /** The graph memory that may outlast a run, which no update can change. */
  readonly #blocks: readonly GraphBlock[];
  readonly #deviceLaunch: boolean;
  /** Its kernels had no priorities, and the user has not said that any should be ignored. */
  readonly #lacksPriorities: boolean;
  #extras: readonly Resource[];
  #callbacks = 0;

  constructor(definition: Definition, deviceLaunch: boolean, useNodePriority?: boolean) {
    this.context = definition.context;
    this.#slots = slotsOf(definition);
    const all = flatten(this.#slots);
    const hasPriorities = all.some(({ work }) => work.traits.has('priorities'));
    this.#deviceLaunch = deviceLaunch;
    this.#lacksPriorities = useNodePriority === undefined && !hasPriorities;
    useNodePriority ??= hasPriorities;
    this.handle = instantiate(definition, { deviceLaunch, useNodePriority });
    this.#switches = new Switchboard(this.context, this.handle, this.#held);
    this.#blocks = all.flatMap(({ work }) => blocksOf(work));
    const destroy = (): void => {
      definition.instances--;
      try {
        cuGraphExecDestroy(this.handle);
      } finally {
        this.#held.clear();
      }
    };
    definition.instances++;
    this.#kept = new Kept(this.context, destroy, [definition.kept]);
    for (const slot of all) {
      this.#slotOf.set(slot.node, slot);
      this.#hold(slot.work);
    }
    this.#held.add((this.#extras = extrasOf(definition)));
  }

  get closed(): boolean {
    return this.#kept.closed;
  }

  checkFor(context: Context, what: string): void {
    this.#kept.checkFor(context, what);
    if (this.#deviceLaunch) return;
    throw invalidState(`${what} must be a graph from instantiate({ deviceLaunch: true })`);
  }

  prepareFor(queue: Queue): void {
    this.#held.prepareFor(queue);
    this.#kept.prepareFor(queue);
  }

  retain(): () => void {
    return this.#kept.retain();
  }

  /** The driver puts off destroying a graph that is running, so only its operands note the queue. */
  launch(queue: Queue): void {
    this.#checkQueue(queue);
    this.#held.prepareFor(queue);
    const hasBlocks = this.#blocks.length > 0;
    if (hasBlocks) for (const block of this.#blocks) block.beforeRun(this, queue);
    try {
      launchGraph(this.context.handle, this.handle, queue.handle);
    } catch (error) {
      throw this.context.interpret(error);
    }
    if (hasBlocks) for (const block of this.#blocks) block.afterRun(this, queue);
    if (this.#callbacks === 0) return;
    // This keeps the process up for them. Waits report a fault.
    callAfterWork(queue, () => undefined, undefined).catch(() => undefined);
  }

  upload(queue: Queue): void {
    this.#checkQueue(queue);
    this.context.run(() => cuGraphUpload(this.handle, queue.handle));
  }

  /** It keeps `args`, so the caller must not change them. */
  setArguments(node: Node, args: unknown[]): void {
    const slot = this.#editableSlot(node);
    if (slot.isEnabled && (slot.patch ?? this.#patch(slot))?.set(args, this.#held)) return;
    this.updateNode(node, { args });
  }

  updateNode(node: Node, changes: unknown): void {
    withChangedWork(
      node,
      () => this.#wholeWork(this.#slot(node)),
      changes,
      (work) => {
        const slot = this.#editableSlot(node);
        // A grid of 0, or an empty array, turns the node off for the time being.
        if (work.operations.length > 0) checkSameForm(slot.form, work);
        this.#checkTakes(work);
        for (const { node: steered } of work.conditions) {
          if (steered && this.#slotOf.has(steered)) continue;
          throw invalidState('The condition is not in this graph: it was made after instantiate()');
        }
        const wasOn = isOn(slot);
        // First, so that a failure cannot leave it running on what has been let go of.
        if (wasOn && work.operations.length === 0) this.#switches.set(slot, false);
        this.#rewrite(slot, work);
        this.#assign(slot, work);
        if (!wasOn) this.#switches.set(slot, isOn(slot));
      },
    );
  }

  isEnabled(node: Node): boolean {
    return this.#slot(node).isEnabled;
  }

  setEnabled(node: Node, isEnabled: boolean): void {
    const slot = this.#editableSlot(node);
    const { type } = slot.work;
    if (!switchable.includes(type)) {
      throw invalidState(
        `Only a kernel, a copy or a fill can be disabled, and the node is of type '${type}'`,
      );
    }
    this.#switches.set(slot, isOn({ isEnabled, work: slot.work }));
    slot.isEnabled = isEnabled;
  }

  update(definition: Definition): void {
    this.checkOpen();
    definition.checkComplete();
    definition.kept.checkFor(this.context, 'definition');
    const pairs = pair(this.#slots, definition);
    // Those that are off, by request or by a grid of 0, and so need switching afterwards.
    const idle = pairs.flatMap(([slot]) =>
      isOn(slot) || slot.form.operations.length === 0 ? [] : [slot],
    );
    idle.forEach(checkPresent);
    for (const [slot, { work }] of pairs) {
      checkSameForm(slot.form, work);
      this.#checkTakes(work);
      if ([work, slot.work].flatMap(blocksOf).some((block) => !block.isFreedByNode)) {
        throw mismatch('A graph cannot be updated as a whole if its graph memory outlasts a run');
      }
    }
    try {
      this.context.run(() => cuGraphExecUpdate(this.handle, definition.handle));
    } catch (error) {
      throw explainRefusal(error);
    }
    const extras = extrasOf(definition);
    this.#held.add(extras);
    this.#held.remove(this.#extras);
    this.#extras = extras;
    // First what cannot fail, so that nothing that the graph now uses goes unheld.
    for (const [slot, node] of pairs) {
      this.#slotOf.set(node, slot);
      this.#assign(slot, node.work);
    }
    for (const slot of idle) this.#switches.set(slot, isOn(slot));
  }

  close(): void {
    this.#kept.close();
  }

  checkOpen(): void {
    if (this.closed) throw closedError('The graph');
    this.context.throwIfLost();
  }

  #checkQueue(queue: Queue): void {
    this.#kept.checkFor(queue.context, 'The graph');
    queue.checkUsable();
  }

  #slot(node: Node): Slot {
    this.checkOpen();
    const slot = this.#slotOf.get(node);
    if (slot) return slot;
    throw invalidState(
      'The node is not in this graph: it is of another definition or of a child, or was added after instantiate()',
    );
  }

  #editableSlot(node: Node): Slot {
    const slot = this.#slot(node);
    checkPresent(slot);
    return slot;
  }

  #patch(slot: Slot): ArgumentPatch | undefined {
    if (!isPatchable(slot.work)) return undefined;
    slot.patch = new ArgumentPatch(this.handle, slot.node, slot.work);
    slot.work = slot.patch.rest;
    return slot.patch;
  }

  #wholeWork(slot: Slot): Work {
    if (slot.patch) this.#assign(slot, slot.patch.toWork());
    return slot.work;
  }

  #checkTakes({ traits, resources }: Work): void {
    if (this.#lacksPriorities && traits.has('priorities')) {
      throw mismatch(
        'A kernel can be given a priority only after instantiate({ useNodePriority: true })',
      );
    }
    if (!this.#isKeptBy(resources)) return;
    throw invalidState(
      'A graph cannot keep itself, even by way of another. Pass its handle instead',
    );
  }

  #isKeptBy(resources: Iterable<Resource>): boolean {
    return [...resources].some(
      (each) =>
        each === this || (each instanceof Executable && this.#isKeptBy(each.#held.resources)),
    );
  }

  #rewrite({ node, work: before }: Slot, work: Work): void {
    try {
      this.context.run(() =>
        rewrite(node.handles, before.operations, work.operations, (handle, params) =>
          cuGraphExecNodeSetParams(this.handle, handle, params),
        ),
      );
    } catch (error) {
      throw explainNodeRefusal(error, work);
    }
  }

  #assign(slot: Slot, work: Work): void {
    const { resources, code, traits } = slot.work;
    const operands = slot.patch?.operands ?? resources;
    slot.work = work;
    slot.patch = undefined;
    this.#hold(work);
    this.#held.remove(operands);
    this.#held.remove(code);
    if (traits.has('callbacks')) this.#callbacks--;
  }

  #hold({ resources, code, traits }: Work): void {
    this.#held.add(resources);
    this.#held.addCode(code);
    if (traits.has('callbacks')) this.#callbacks++;
  }
}
