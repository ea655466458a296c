import { inspect } from 'node:util';
import { type CUgraphExec, cuGraphExecGetId } from '@cuda-ts/bindings/driver';
import { checkBoolean } from '../../common/checks.js';
import { wrongType, wrongValue } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import { bytesOfHandle, KernelHandle } from '../../context/handle.js';
import type { Queue } from '../../context/queue.js';
import { definitionOf } from '../../graph/definition.js';
import { Executable } from '../../graph/executable.js';
import { readId } from '../../graph/ids.js';
import type { GraphNodeType } from '../../graph/work.js';
import type { Device } from '../device.js';
import type { Stream } from '../stream.js';
import { queueOf } from '../streams/ordering.js';
import { GraphBuilder } from './builder.js';
import type { GraphDefinition } from './definition.js';
import { type GraphNode, type NodeChanges, nodeOf } from './node.js';

function queueFor(stream: unknown): Queue {
  if (!(stream instanceof GraphBuilder)) return queueOf(stream);
  throw wrongType(
    'stream',
    'a Stream',
    stream,
    'To put one graph in another, use embed(definition)',
  );
}

/**
 * Work that is ready to be launched again and again, from {@link GraphDefinition.instantiate}. It
 * keeps all that it uses. A change to it affects later launches, and not those that are queued.
 * @example
 * ```ts
 * const definition = stream.capture((c) => {
 *   c.fill(x, 1);
 *   c.launch(code.getKernel('twice'), { grid: 1, block: 3 }, x);
 * });
 * const graph = definition.instantiate();
 * for (let run = 0; run < 100; run++) graph.launch(stream);
 * await stream.done();
 * ```
 * @see docs/graphs.md
 */
export class Graph extends KernelHandle<'pointer'> {
  /** The device that it runs on. */
  readonly device: Device;
  readonly #executable: Executable;

  /** @internal */
  constructor(definition: GraphDefinition, resource: Executable) {
    if (!(resource instanceof Executable)) {
      throw wrongType('A Graph', 'made by definition.instantiate()', definition);
    }
    super({ passedAs: 'pointer', bytes: bytesOfHandle(resource.handle), resource });
    this.device = definition.device;
    this.#executable = resource;
    closeWhenCollected(this, resource);
  }

  /** The driver's executable graph, for the bindings. */
  get handle(): CUgraphExec {
    this.#executable.checkOpen();
    return this.#executable.handle;
  }

  /** Its id, as profilers show it. Undefined on a driver before CUDA 13.1. */
  get id(): number | undefined {
    const { handle } = this;
    return readId(this.#executable.context, () => cuGraphExecGetId(handle));
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#executable.closed;
  }

  /** Queues one run. Runs of one graph never overlap, even on different streams. */
  launch(stream: Stream): void {
    this.#executable.launch(queueFor(stream));
  }

  /** Queues the set-up that the first launch would otherwise do. */
  upload(stream: Stream): void {
    this.#executable.upload(queueFor(stream));
  }

  /** Gives a kernel node other arguments, which are checked as for a launch. */
  setArguments<Arguments extends readonly unknown[]>(
    node: GraphNode<'kernel', Arguments>,
    ...args: NoInfer<Arguments>
  ): void {
    const found = nodeOf('node', node);
    if (!found.isKernel) throw wrongValue('node', 'a kernel node', node);
    this.#executable.setArguments(found, args as readonly unknown[] as unknown[]);
  }

  /** Changes some parameters of a node, in this graph alone. */
  updateNode<Type extends GraphNodeType, Arguments extends readonly unknown[]>(
    node: GraphNode<Type, Arguments>,
    changes: NoInfer<NodeChanges<Type, Arguments>>,
  ): void {
    this.#executable.updateNode(nodeOf('node', node), changes);
  }

  /** Takes every node's parameters from a definition of the same structure. Either's nodes then work here. */
  update(definition: GraphDefinition): void {
    this.#executable.update(definitionOf('definition', definition));
  }

  /** Whether a node runs. */
  isEnabled(node: GraphNode): boolean {
    return this.#executable.isEnabled(nodeOf('node', node));
  }

  /** Turns a kernel, a copy or a fill off or on. Its edges still order the rest. */
  setEnabled(node: GraphNode<'kernel' | 'copy' | 'fill'>, enabled: boolean): void {
    this.#executable.setEnabled(nodeOf('node', node), checkBoolean('enabled', enabled));
  }

  /** Lets go of what it uses, once its queued runs are over. */
  close(): void {
    this.#executable.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Graph (device ${this.device.ordinal}${this.closed ? ', closed' : ''})`;
  }
}
