import { inspect } from 'node:util';
import {
  type CUgraphConditionalHandle,
  CUgraphConditionalNodeType,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import type { Device, GraphDefinition } from '@cuda-ts/core';
import type { Allocator } from '../allocation/block.js';
import { checkArray, checkInteger, checkMadeBy, checkOptions } from '../common/checks.js';
import { closedError, invalidState, wrongType, wrongValue } from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import type { Kernel } from '../compiler/kernel.js';
import { temporaryHandle } from '../context/cuda-object.js';
import { cannotCapture, checkSynchronous } from '../context/capturing.js';
import { requireDriver } from '../context/driver-release.js';
import { type DriverStream, spareStream } from '../context/driver-stream.js';
import { kernelHandles } from '../context/kernel-handle.js';
import type { HostFunction } from '../execution/callbacks.js';
import type { LaunchConfig } from '../execution/config.js';
import { Event } from '../execution/event.js';
import type { BuilderAllocateOptions, WorkScope, WorkTarget } from '../execution/work-target.js';
import { type BufferSlice, type CudaBuffer, type DeviceData, newBuffer } from '../memory/buffer.js';
import { type DeviceArray, newArray, newLike } from '../memory/device-array.js';
import {
  checkAllocateOptions,
  deviceAllocator,
  type OutputOptions,
} from '../memory/resources/choose.js';
import { MemoryResource } from '../memory/resources/resource.js';
import type { TextureArray } from '../texture/array.js';
import { sourceRegion } from '../texture/copy.js';
import type { TexelType } from '../texture/format.js';
import type { DType, ValueOf } from '../views/dtype.js';
import type { Shape } from '../views/layout.js';
import type { TypedArray } from '../views/typed-arrays.js';
import type { StridedMemoryView } from '../views/view.js';
import { operandOf } from '../work/operand.js';
import { Branch } from './branch.js';
import { type ConditionOptions, GraphCondition } from './condition.js';
import { freeInGraph, freeOnClose, nodeAllocator } from './memory-nodes.js';
import { GraphMemoryResource } from './memory-resource.js';
import { GraphNode } from './node.js';
import type { RootGraph } from './root.js';
import { Work } from './work.js';

/** Records work. It must not be async. */
export type Recorder = (builder: GraphBuilder) => unknown;

const mostCases = 2 ** 16;

const conditionalTypes = {
  if: 'CU_GRAPH_COND_TYPE_IF',
  while: 'CU_GRAPH_COND_TYPE_WHILE',
  switch: 'CU_GRAPH_COND_TYPE_SWITCH',
} as const;

/**
 * Adds work to a graph as a {@link Stream} would queue it: each node follows the one before.
 * @see docs/graphs.md#builders
 */
export class GraphBuilder implements WorkTarget {
  readonly #branch: Branch;
  readonly #root: RootGraph;

  static {
    // TypeScript refuses these. JavaScript, and code that was written for a stream, is told why.
    const waits = ['done', 'sync', 'upload', 'uploadSync', 'download', 'downloadSync'];
    const others = ['share', 'shareSync', 'copyBatch', 'prefetch', 'discard', 'capture'];
    for (const name of [...waits, ...others]) {
      const value = (): never => {
        throw cannotCapture(name);
      };
      Object.defineProperty(this.prototype, name, { value, configurable: true, writable: true });
    }
    Object.defineProperty(this.prototype, temporaryHandle, { value: true });
  }

  /** @hidden */
  constructor(branch: Branch) {
    this.#branch = checkMadeBy('A GraphBuilder', 'stream.capture()', branch, Branch);
    this.#root = branch.list.root;
  }

  /** The graph or body that it adds to. */
  get definition(): GraphDefinition {
    return this.#branch.list.definition;
  }

  /** The device that the work will run on. */
  get device(): Device {
    return this.#root.context.gpu.device;
  }

  /** The nodes that the next one will follow. */
  get last(): GraphNode[] {
    return this.#branch.last;
  }

  /** A stream whose work is captured until the callback returns. {@link enqueue} checks more. */
  get handle(): CUstream {
    return this.#branch.handle;
  }

  /** Adds a kernel, having checked it as {@link Stream.launch} does. */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): GraphNode<'kernel', Arguments> {
    return this.#branch.add('kernel', { kernel, config, args }) as never;
  }

  /** Adds a copy of `source`, whatever its layout, into a new contiguous array. */
  copy<D extends DType>(source: StridedMemoryView<D>): DeviceArray<D>;
  /** Adds a copy of `source` into a new buffer. */
  copy(source: BufferSlice): CudaBuffer;
  /** Adds a copy of a texture array into a new contiguous array. */
  copy<D extends TexelType>(source: TextureArray<D>): DeviceArray<D>;
  /** Adds a copy between CUDA memory in any layout, or texture arrays, of one type and shape. */
  copy(
    source: DeviceData | TextureArray,
    destination: DeviceData | TextureArray,
  ): GraphNode<'copy'>;
  copy(source: unknown, destination?: unknown, options?: unknown): unknown {
    if (options !== undefined) checkOptions('A copy in a graph', options, []);
    const add = (into: unknown): GraphNode =>
      this.#branch.add('copy', { source, destination: into });
    if (destination !== undefined) return add(destination);
    return newLike(this.#spare, sourceRegion(source), deviceAllocator(this.device), add);
  }

  /** Adds the work of setting every element of a view to `value`. */
  fill<D extends DType>(
    destination: StridedMemoryView<D>,
    value: NoInfer<ValueOf<D, bigint | number>>,
  ): GraphNode<'fill'>;
  /** Adds the work of filling a buffer with a byte, or with the bytes of a typed array repeated. */
  fill(destination: BufferSlice, value: number | TypedArray): GraphNode<'fill'>;
  fill(destination: DeviceData, value: unknown): GraphNode {
    return this.#branch.add('fill', { destination, value });
  }

  /**
   * Calls `work` at once, and adds what it queues on `scope.handle` as a `'foreign'` node. The
   * definition and its graphs keep whatever it reads, writes or keeps.
   * @see docs/writing-a-library.md
   */
  enqueue(work: (scope: WorkScope) => void): void {
    this.#branch.enqueue(checkSynchronous('work', work));
  }

  /** Returns the address of `memory`, for work on {@link handle}. The graph then keeps it. */
  use(memory: DeviceData): bigint {
    return this.#branch.use(operandOf('memory', memory));
  }

  /** Allocates untyped memory, which the graph keeps for as long as a node uses it. */
  allocate(byteLength: number, options: BuilderAllocateOptions = {}): CudaBuffer {
    return this.#allocate('allocate', options, (from) => newBuffer(this.#spare, byteLength, from));
  }

  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(
    shape: Shape,
    dtype: D,
    options: BuilderAllocateOptions & OutputOptions = {},
  ): DeviceArray<D> {
    return this.#allocate('empty', options, (from) => newArray(this.#spare, shape, dtype, from));
  }

  /** Allocates an array, and adds the work of filling it with zeros in each run. */
  zeros<const D extends DType>(
    shape: Shape,
    dtype: D,
    options: BuilderAllocateOptions = {},
  ): DeviceArray<D> {
    const array = this.#allocate('zeros', options, (from) =>
      newArray(this.#spare, shape, dtype, from),
    );
    undoOnError(
      () => array.close(),
      () => this.fill(array.buffer, 0),
    );
    return array;
  }

  /** Closes memory from a {@link GraphMemoryResource}, and frees it after every node that uses it. */
  free(memory: CudaBuffer | DeviceArray): GraphNode<'free'> {
    return freeInGraph(this.#branch, memory) as never;
  }

  /** Adds a node that does nothing, and so stands for all the work so far. */
  record(): GraphNode<'empty'>;
  /** Adds a node that records `event` in each run, for streams and JavaScript to wait for. */
  record(event: Event): GraphNode<'record'>;
  record(event?: Event): GraphNode {
    return event === undefined ? this.#branch.addEmpty() : this.#branch.add('record', { event });
  }

  /**
   * Adds a node that waits for a node, for another builder's work so far, or for an event. If this
   * graph has recorded the event, that is the recording; otherwise it is the last before each launch.
   */
  wait(work: Event | GraphNode | GraphBuilder): GraphNode<'wait' | 'empty'> {
    const branch = this.#branch;
    if (!(work instanceof Event))
      return branch.addEmpty(this.#nodesOf('work', work, 'an Event, a')) as never;
    if (Event.check('work', work).closed) throw closedError('The event');
    const recorder = branch.list.recorders.get(work)?.at(-1);
    return (recorder ? branch.addEmpty([recorder]) : branch.add('wait', { event: work })) as never;
  }

  /** A builder whose work follows this one's so far, and runs beside what is added here next. */
  fork(): GraphBuilder {
    return new GraphBuilder(this.#branch.fork());
  }

  /** Makes later work here follow these nodes, and the work so far of these builders. */
  join(...others: (GraphBuilder | GraphNode)[]): void {
    this.#branch.join(others.flatMap((other) => this.#nodesOf('Each argument', other, 'a')));
  }

  /**
   * Adds a call on the host. A JavaScript function is called on a later turn of the event loop, and
   * the graph does not wait for it. For a C function it does.
   */
  callback(callback: (() => void) | HostFunction): GraphNode<'callback'>;
  callback(callback: unknown, options: unknown = {}): GraphNode {
    checkOptions('A callback in a graph', options, []);
    return this.#branch.add('callback', { callback });
  }

  /** Adds a copy of another graph, as it is now. */
  embed(definition: GraphDefinition): GraphNode<'child'> {
    return this.#branch.add('child', { definition }) as never;
  }

  /** The same as {@link GraphDefinition.createCondition}. */
  createCondition(options: ConditionOptions = {}): GraphCondition {
    return new GraphCondition(this.#root, options);
  }

  /** Adds work that runs if `condition` is not 0, and other work that runs if it is. */
  if(condition: GraphCondition, body: Recorder, otherwise?: Recorder): GraphNode<'if'> {
    const recorders = [checkSynchronous('body', body)];
    if (otherwise !== undefined) recorders.push(checkSynchronous('otherwise', otherwise));
    return this.#addConditional('if', condition, recorders);
  }

  /** Adds work that runs again and again while `condition` is not 0. The work must change that. */
  while(condition: GraphCondition, body: Recorder): GraphNode<'while'> {
    return this.#addConditional('while', condition, [checkSynchronous('body', body)]);
  }

  /** Adds cases, of which the one at index `condition` runs, or none if there is no such case. */
  switch(condition: GraphCondition, cases: readonly Recorder[]): GraphNode<'switch'> {
    if (Array.isArray(cases)) checkInteger('The number of cases', cases.length, 1, mostCases);
    const recorders = checkArray('cases', cases, checkSynchronous) as Recorder[];
    return this.#addConditional('switch', condition, recorders);
  }

  /** @internal */
  [inspect.custom](): string {
    return `GraphBuilder (device ${this.device.ordinal})`;
  }

  /** Ordinary memory is allocated now, and not in each run. */
  get #spare(): DriverStream {
    return spareStream(this.#root.context);
  }

  #allocate<T extends DeviceData>(
    call: string,
    options: BuilderAllocateOptions,
    make: (allocator: Allocator) => T,
  ): T {
    checkAllocateOptions(call, options);
    const { resource } = options;
    this.#branch.checkUsable();
    if (resource === undefined) return make(deviceAllocator(this.device));
    const allocator = MemoryResource.allocatorOf(resource);
    if (!allocator) {
      const advice = 'Allocate from a resource of your own before the capture';
      throw wrongType('resource', 'a built-in MemoryResource', resource, advice);
    }
    if (!(resource instanceof GraphMemoryResource)) return make(allocator);
    const memory = make(nodeAllocator(this.#branch, resource.placement, resource));
    freeOnClose(this.#branch, operandOf('memory', memory).allocation);
    return memory;
  }

  #addConditional<Type extends keyof typeof conditionalTypes>(
    type: Type,
    condition: GraphCondition,
    recorders: readonly Recorder[],
  ): GraphNode<Type> {
    const root = this.#root;
    if (!(kernelHandles.get(condition)?.resource instanceof GraphCondition)) {
      throw wrongType('condition', 'a GraphCondition, from createCondition()', condition);
    }
    if (type === 'switch') requireDriver('12.8', 'A switch node');
    else if (recorders.length > 1) requireDriver('12.8', 'An if node with an else body');
    const work = new Work(root, type, { condition });
    work.use(condition, 'condition');
    if (condition.ownerNodes) {
      throw invalidState('The condition belongs to another node. Each needs its own');
    }
    const handle = GraphCondition.handleIn(root, condition) as CUgraphConditionalHandle;
    const { nodeContext: ctx } = root;
    const nodeType = CUgraphConditionalNodeType[conditionalTypes[type]];
    const conditional = { handle, type: nodeType, size: recorders.length, ctx };
    const node = this.#branch.append(
      work.add('CONDITIONAL', { conditional }),
      [],
      (added, outputs) => {
        for (const body of outputs.conditional?.phGraph_out ?? []) {
          added.bodyLists.push(this.#branch.list.createBody(body, added));
        }
      },
    );
    condition.ownerNodes = node.driverNodes;
    root.unusedConditions--;
    root.hasConditionals = true;
    node.bodyLists.forEach((body, i) =>
      Branch.record(body, (branch) => recorders[i]?.(new GraphBuilder(branch))),
    );
    return node as GraphNode<Type>;
  }

  #nodesOf(what: string, value: unknown, article: string): readonly GraphNode[] {
    if (value instanceof GraphNode) return [GraphNode.check(what, value)];
    if (typeof value !== 'object' || value === null || !(#branch in value)) {
      const advice = 'For parallel work in a graph, take a builder from fork()';
      throw wrongType(what, `${article} GraphNode or a GraphBuilder`, value, advice);
    }
    if (value.#branch.list === this.#branch.list) return value.#branch.last;
    throw wrongValue(what, 'a builder of the same graph or body', value);
  }
}
