import { CudaError } from '@cuda-ts/bindings';
import {
  type CUgraphExec,
  cuGraphExecDestroy,
  cuGraphExecNodeSetParams,
  cuGraphExecUpdate,
  CUgraphExecUpdateResult,
  cuGraphLaunch,
  type CUgraphNode,
  cuGraphNodeSetEnabled,
  cuGraphUpload,
} from '@cuda-ts/bindings/driver';
import { closedError, hasCode } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { callAfterWork } from '../execution/callbacks.js';
import { invalidState, wrongDevice } from '../memory/block.js';
import { Kept } from '../memory/kept.js';
import { type Definition, isPresent, type Node, rewrite } from './definition.js';
import { Holdings } from './holdings.js';
import { checkComplete, instantiate } from './instantiate.js';
import { GraphBlock } from './memory.js';
import { checkSameForm, mismatch, withChangedWork } from './planning.js';
import { flatten, pair, type Slot, slotsOf } from './slots.js';
import type { Work } from './work.js';

const switchable = ['kernel', 'copy', 'fill'];

function blocksOf({ type, resources }: Work): GraphBlock[] {
  return type === 'allocate' ? [...resources].filter((each) => each instanceof GraphBlock) : [];
}

function explainRefusal(error: unknown): unknown {
  if (!(error instanceof CudaError) || !hasCode(error, 'CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE')) {
    return error;
  }
  const { result } = (error.outputs?.resultInfo ?? {}) as { result?: number };
  const [name = ''] = Object.entries(CUgraphExecUpdateResult).find(([, is]) => is === result) ?? [];
  const reason = name.replace('CU_GRAPH_EXEC_UPDATE_', '').toLowerCase().replaceAll('_', ' ');
  return mismatch(`The driver cannot update the graph from this definition (${reason})`, error);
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
  /** The graph memory that may outlast a run, which no update can change. */
  readonly #blocks: readonly GraphBlock[];
  #extras: readonly Resource[];
  #callbacks = 0;
  #isPreparing = false;

  constructor(definition: Definition, deviceLaunch: boolean, useNodePriority?: boolean) {
    this.context = definition.context;
    this.#slots = slotsOf(definition);
    const all = flatten(this.#slots);
    this.handle = instantiate(definition, {
      deviceLaunch,
      useNodePriority: useNodePriority ?? all.some(({ work }) => work.traits.has('priorities')),
    });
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
    this.#held.add((this.#extras = [...definition.extras]));
  }

  get closed(): boolean {
    return this.#kept.closed;
  }

  checkFor(context: Context, what: string): void {
    if (this.closed) throw closedError(what);
    if (context !== this.context) throw wrongDevice(what, this.context.gpu, context.gpu);
  }

  prepareFor(queue: Queue): void {
    // Graphs can launch each other.
    if (this.#isPreparing) return;
    this.#isPreparing = true;
    try {
      this.#held.prepareFor(queue);
      this.#kept.prepareFor(queue);
    } finally {
      this.#isPreparing = false;
    }
  }

  retain(): () => void {
    return this.#kept.retain();
  }

  /** The driver puts off destroying a graph that is running, so only its operands note the queue. */
  launch(queue: Queue): void {
    this.#checkQueue(queue);
    this.#held.prepareFor(queue);
    for (const block of this.#blocks) block.beforeRun(this, queue);
    this.context.run(() => cuGraphLaunch(this.handle, queue.handle));
    for (const block of this.#blocks) block.afterRun(this, queue);
    if (this.#callbacks === 0) return;
    // This keeps the process up for them. Waits report a fault.
    callAfterWork(queue, () => undefined, undefined).catch(() => undefined);
  }

  upload(queue: Queue): void {
    this.#checkQueue(queue);
    this.context.run(() => cuGraphUpload(this.handle, queue.handle));
  }

  updateNode(node: Node, changes: unknown): void {
    withChangedWork(
      () => this.#slot(node).work,
      changes,
      (work) => {
        const slot = this.#editableSlot(node);
        // A grid of 0, or an empty array, turns the node off for the time being.
        if (work.operations.length > 0) checkSameForm(slot.form, work);
        const { handles } = slot.node;
        this.context.run(() =>
          rewrite(slot.work.operations, work.operations, (i, params) =>
            cuGraphExecNodeSetParams(this.handle, handles[i] as CUgraphNode, params),
          ),
        );
        this.#replace(slot, work);
      },
    );
  }

  isEnabled(node: Node): boolean {
    return this.#slot(node).isEnabled;
  }

  setEnabled(node: Node, isEnabled: boolean): void {
    const slot = this.#editableSlot(node);
    const { type, operations } = slot.work;
    if (!switchable.includes(type)) {
      throw invalidState(
        `Only a kernel, a copy or a fill can be disabled, and the node is of type '${type}'`,
      );
    }
    if (operations.length > 0) this.#switch(slot, isEnabled);
    slot.isEnabled = isEnabled;
  }

  update(definition: Definition): void {
    this.checkOpen();
    checkComplete(definition);
    definition.kept.checkFor(this.context, 'definition');
    const pairs = pair(this.#slots, definition);
    for (const [slot, { work }] of pairs) {
      checkSameForm(slot.form, work);
      if ([work, slot.work].flatMap(blocksOf).some((block) => !block.isFreedByNode)) {
        throw mismatch('A graph cannot be updated as a whole if its graph memory outlasts a run');
      }
    }
    try {
      this.context.run(() => cuGraphExecUpdate(this.handle, definition.handle));
    } catch (error) {
      throw explainRefusal(error);
    }
    const extras = [...definition.extras];
    this.#held.add(extras);
    this.#held.remove(this.#extras);
    this.#extras = extras;
    // First what cannot fail, so that nothing that the graph now uses goes unheld.
    const idle = pairs.filter(([slot]) => slot.work.operations.length === 0);
    for (const [slot, node] of pairs) {
      this.#slotOf.set(node, slot);
      this.#assign(slot, node.work);
    }
    for (const [slot] of idle) this.#switch(slot, slot.isEnabled);
  }

  close(): void {
    this.#kept.close();
  }

  checkOpen(): void {
    if (this.closed) throw closedError('The graph');
    this.context.throwIfLost();
  }

  #checkQueue(queue: Queue): void {
    this.checkFor(queue.context, 'The graph');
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
    if (isPresent(slot.node)) return slot;
    throw invalidState(
      'The node has been removed from its definition, by which the driver finds it',
    );
  }

  #switch({ node, form }: Slot, isOn: boolean): void {
    if (form.operations.length === 0) return;
    this.context.run(() => {
      for (const handle of node.handles) cuGraphNodeSetEnabled(this.handle, handle, Number(isOn));
    });
  }

  #replace(slot: Slot, work: Work): void {
    const [ran, runs] = [slot.work.operations.length > 0, work.operations.length > 0];
    if (ran && !runs) this.#switch(slot, false);
    this.#assign(slot, work);
    if (runs && !ran) this.#switch(slot, slot.isEnabled);
  }

  #assign(slot: Slot, work: Work): void {
    const { resources, code, traits } = slot.work;
    slot.work = work;
    this.#hold(work);
    this.#held.remove(resources);
    this.#held.remove(code);
    if (traits.has('callbacks')) this.#callbacks--;
  }

  #hold({ resources, code, traits }: Work): void {
    this.#held.add(resources);
    this.#held.add(code);
    if (traits.has('callbacks')) this.#callbacks++;
  }
}
