import { types } from 'node:util';
import { invalidState, wrongType } from '../common/errors.js';
import { whileCapturing } from '../context/capturing.js';
import { releaseOrWarn } from '../views/borrowed.js';
import type { Definition } from './definition.js';
import { ForeignWork } from './foreign-work.js';
import type { Node } from './node.js';
import { type Updatable, withWork } from './planning.js';
import { Work } from './work.js';

/** One call of a callback that records work. */
interface Recording {
  isOver: boolean;
  /** The chains whose handle has been taken. */
  readonly foreign: Map<Chain, ForeignWork>;
}

/** Adds nodes to a definition, each after the last, as a stream would run them. */
export class Chain {
  #tips: Set<Node>;
  readonly #recording: Recording | undefined;

  constructor(
    readonly definition: Definition,
    tips: readonly Node[],
    recording?: Recording,
  ) {
    this.#tips = new Set(tips);
    this.#recording = recording;
  }

  /** Whether it belongs to a callback that is still running. */
  get isRecording(): boolean {
    return this.#recording?.isOver === false;
  }

  /** The nodes that the next one will follow. */
  get tips(): readonly Node[] {
    this.#collect();
    return [...this.#tips];
  }

  /** A stream whose work becomes part of the chain. */
  get handle(): ForeignWork['handle'] {
    this.checkUsable();
    if (!this.#recording) {
      throw invalidState('A builder has a handle only inside the callback of a capture or a body');
    }
    const { foreign } = this.#recording;
    const work = foreign.get(this) ?? new ForeignWork(this.definition);
    foreign.set(this, work);
    work.begin();
    return work.handle;
  }

  checkUsable(): void {
    if (this.#recording?.isOver) {
      throw invalidState('The capture is over. To add to its graph, use definition.after(node)');
    }
    this.definition.checkEditable();
  }

  add(type: Updatable, given: Record<string, unknown>): Node {
    this.checkUsable();
    return withWork(this.definition.root, type, given, (work) => this.append(work));
  }

  append(work: Work, alsoAfter: readonly Node[] = []): Node {
    this.checkUsable();
    const node = this.definition.add(work, [...this.tips, ...alsoAfter]);
    this.#tips = new Set([node]);
    return node;
  }

  /** A node that does nothing, and stands for all the work so far. */
  mark(alsoAfter: readonly Node[] = []): Node {
    return this.append(new Work(this.definition.root, 'empty', {}), alsoAfter);
  }

  fork(): Chain {
    this.checkUsable();
    return new Chain(this.definition, this.tips, this.#recording);
  }

  join(nodes: readonly Node[]): void {
    this.checkUsable();
    for (const node of nodes) this.definition.checkMember('The work to wait for', node);
    this.#collect();
    for (const node of nodes) this.#tips.add(node);
  }

  /** The ends of the foreign work on any chain of its capture, which may use any memory. */
  foreignTips(): Node[] {
    return [...(this.#recording?.foreign.keys() ?? [])].flatMap((chain) => chain.tips);
  }

  #collect(): void {
    const collected = this.#recording?.foreign.get(this)?.collect(this.#tips);
    if (collected) this.#tips = new Set([collected]);
  }
}

const synchronous = 'synchronous: what it did after an await would be lost';

export function checkRecorder(what: string, callback: unknown): void {
  if (typeof callback !== 'function') throw wrongType(what, 'a function', callback);
  if (types.isAsyncFunction(callback) || types.isGeneratorFunction(callback)) {
    throw wrongType(what, synchronous, callback);
  }
}

/** Has `callback` fill an empty definition. If it throws, the graph can never be instantiated. */
export function recordInto(definition: Definition, callback: (chain: Chain) => unknown): void {
  const { root } = definition;
  const outer = root.recording;
  const recording: Recording = { isOver: false, foreign: new Map() };
  const chain = new Chain(definition, [], recording);
  root.recording = definition;
  try {
    const result = whileCapturing(() => callback(chain));
    if (typeof (result as { then?: unknown } | undefined)?.then === 'function') {
      // It is bound to fail, for the reason that is thrown here.
      Promise.resolve(result).catch(() => undefined);
      throw wrongType('The callback', synchronous, result);
    }
    chain.foreignTips();
  } catch (cause) {
    root.failure ??= { cause };
    throw cause;
  } finally {
    recording.isOver = true;
    root.recording = outer;
    for (const work of recording.foreign.values()) releaseOrWarn(() => work.close());
    recording.foreign.clear();
  }
}
