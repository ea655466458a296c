import { inspect } from 'node:util';
import type { CUstream } from '@cuda-ts/bindings/driver';
import { checkArray, checkInteger, checkOptions } from '../../common/checks.js';
import { closedError, wrongType, wrongValue } from '../../common/errors.js';
import type { Kernel } from '../../compiler/kernel.js';
import { cannotCapture } from '../../context/capturing.js';
import type { HostFunction } from '../../execution/callbacks.js';
import type { LaunchConfig } from '../../execution/config.js';
import { stateOf } from '../../execution/event-state.js';
import { Chain, checkRecorder, recordInto } from '../../graph/chain.js';
import { addConditional } from '../../graph/control-flow.js';
import type { Node } from '../../graph/node.js';
import type { BufferSlice, CudaBuffer } from '../../memory/buffer.js';
import { copyToNew } from '../../memory/copy/copy.js';
import type { DeviceArray } from '../../memory/device-array.js';
import { spareQueue } from '../../memory/freeing.js';
import { sourceRegion } from '../../texture/copy.js';
import type { TexelType } from '../../texture/format.js';
import type { DType, ValueOf } from '../../views/dtype.js';
import type { TypedArray } from '../../views/typed-arrays.js';
import type { StridedMemoryView } from '../../views/view.js';
import type { Device } from '../device.js';
import { Event } from '../event.js';
import type { DeviceData } from '../streams/memory.js';
import type { TextureArray } from '../textures/arrays.js';
import { BuilderMemory } from './builder-memory.js';
import { type ConditionOptions, createCondition, type GraphCondition } from './condition.js';
import type { GraphDefinition } from './definition.js';
import { type Faces, GraphNode, nodeOf } from './node.js';

/** Records work. It must not be async. */
export type Recorder = (builder: GraphBuilder) => unknown;

const mostCases = 2 ** 16;

/**
 * Adds work to a graph as a {@link Stream} would queue it: each node follows the one before.
 * @see docs/graphs.md#builders
 */
export class GraphBuilder extends BuilderMemory {
  readonly #chain: Chain;
  readonly #faces: Faces;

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
  }

  /** @internal */
  constructor(chain: Chain, faces: Faces) {
    super(chain, faces);
    if (!(chain instanceof Chain))
      throw wrongType('A GraphBuilder', 'from stream.capture()', chain);
    this.#chain = chain;
    this.#faces = faces;
  }

  /** The graph or body that it adds to. */
  get definition(): GraphDefinition {
    return this.#faces.definition(this.#chain.definition);
  }

  /** The device that the work will run on. */
  get device(): Device {
    return this.definition.device;
  }

  /** The nodes that the next one will follow. */
  get last(): GraphNode[] {
    return this.#chain.tips.map((node) => this.#faces.node(node));
  }

  /** A stream for the bindings or another library, whose work is captured until the callback returns. */
  get handle(): CUstream {
    return this.#chain.handle;
  }

  /** Adds a kernel, having checked it as {@link Stream.launch} does. */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): GraphNode<'kernel', Arguments> {
    return this.#face(this.#chain.add('kernel', { kernel, config, args }));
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
    const add = (target: unknown): Node => this.#chain.add('copy', { source, destination: target });
    if (destination !== undefined) return this.#face(add(destination));
    return copyToNew(spareQueue(this.#chain.definition.context), sourceRegion(source), add);
  }

  /** Adds the work of setting every element of a view to `value`. */
  fill<D extends DType>(
    destination: StridedMemoryView<D>,
    value: NoInfer<ValueOf<D, bigint | number>>,
  ): GraphNode<'fill'>;
  /** Adds the work of filling a buffer with a byte, or with the bytes of a typed array repeated. */
  fill(destination: BufferSlice, value: number | TypedArray): GraphNode<'fill'>;
  fill(destination: DeviceData, value: unknown): GraphNode<'fill'> {
    return this.#face(this.#chain.add('fill', { destination, value }));
  }

  /** Adds a node that does nothing, and so stands for all the work so far. */
  record(): GraphNode<'empty'>;
  /** Adds a node that records `event` in each run, for streams and JavaScript to wait for. */
  record(event: Event): GraphNode<'record'>;
  record(event?: Event): GraphNode {
    const chain = this.#chain;
    return this.#face(event === undefined ? chain.mark() : chain.add('record', { event }));
  }

  /**
   * Adds a node that waits for a node, for another builder's work so far, or for an event. If this
   * graph has recorded the event, that is the recording; otherwise it is the last before each launch.
   */
  wait(work: Event | GraphNode | GraphBuilder): GraphNode<'wait' | 'empty'> {
    const chain = this.#chain;
    if (!(work instanceof Event)) {
      return this.#face(chain.mark(this.#nodesOf('work', work, 'an Event, a')));
    }
    if (stateOf('work', work).closed) throw closedError('The event');
    const recorder = chain.definition.recordings.last(work);
    return this.#face(recorder ? chain.mark([recorder]) : chain.add('wait', { event: work }));
  }

  /** A builder whose work follows this one's so far, and runs beside what is added here next. */
  fork(): GraphBuilder {
    return new GraphBuilder(this.#chain.fork(), this.#faces);
  }

  /** Makes later work here follow these nodes, and the work so far of these builders. */
  join(...others: (GraphBuilder | GraphNode)[]): void {
    this.#chain.join(others.flatMap((other) => this.#nodesOf('Each argument', other, 'a')));
  }

  /**
   * Adds a call on the host. A JavaScript function is called on a later turn of the event loop, and
   * the graph does not wait for it. For a C function it does.
   */
  callback(callback: (() => void) | HostFunction): GraphNode<'callback'>;
  callback(callback: unknown, options: unknown = {}): GraphNode<'callback'> {
    checkOptions('A callback in a graph', options, []);
    return this.#face(this.#chain.add('callback', { callback }));
  }

  /** Adds a copy of another graph, as it is now. */
  embed(definition: GraphDefinition): GraphNode<'child'> {
    return this.#face(this.#chain.add('child', { definition }));
  }

  /** The same as {@link GraphDefinition.createCondition}. */
  createCondition(options: ConditionOptions = {}): GraphCondition {
    return createCondition(this.#chain.definition, options);
  }

  /** Adds work that runs if `condition` is not 0, and other work that runs if it is. */
  if(condition: GraphCondition, body: Recorder, otherwise?: Recorder): GraphNode<'if'> {
    const bodies = otherwise === undefined ? { body } : { body, otherwise };
    for (const [what, recorder] of Object.entries(bodies)) checkRecorder(what, recorder);
    return this.#branch('if', condition, Object.values(bodies));
  }

  /** Adds work that runs again and again while `condition` is not 0. The work must change that. */
  while(condition: GraphCondition, body: Recorder): GraphNode<'while'> {
    checkRecorder('body', body);
    return this.#branch('while', condition, [body]);
  }

  /** Adds cases, of which the one at index `condition` runs, or none if there is no such case. */
  switch(condition: GraphCondition, cases: readonly Recorder[]): GraphNode<'switch'> {
    if (Array.isArray(cases)) checkInteger('The number of cases', cases.length, 1, mostCases);
    const bodies = checkArray('cases', cases, (what, recorder) => {
      checkRecorder(what, recorder);
      return recorder as Recorder;
    });
    return this.#branch('switch', condition, bodies);
  }

  /** @internal */
  [inspect.custom](): string {
    return `GraphBuilder (device ${this.device.ordinal})`;
  }

  #face<T>(node: Node): T {
    return this.#faces.node(node) as T;
  }

  #branch<T>(type: 'if' | 'while' | 'switch', condition: unknown, bodies: readonly Recorder[]): T {
    const node = addConditional(this.#chain, type, condition, bodies.length);
    node.bodies.forEach((body, i) =>
      recordInto(body, (chain) => bodies[i]?.(new GraphBuilder(chain, this.#faces))),
    );
    return this.#face(node);
  }

  #nodesOf(what: string, value: unknown, article: string): readonly Node[] {
    if (value instanceof GraphNode) return [nodeOf(what, value)];
    if (typeof value !== 'object' || value === null || !(#chain in value)) {
      const advice = 'For parallel work in a graph, take a builder from fork()';
      throw wrongType(what, `${article} GraphNode or a GraphBuilder`, value, advice);
    }
    if (value.#chain.definition === this.#chain.definition) return value.#chain.tips;
    throw wrongValue(what, 'a builder of the same graph or body', value);
  }
}
