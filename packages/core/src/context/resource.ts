import type { Context } from './context.js';
import type { Queue } from './queue.js';

/** Something that GPU work uses, and that must outlast that work: memory, a texture, a graph. */
export interface Resource {
  /** Throws if it is closed, or if work in this context cannot reach it. */
  checkFor(context: Context, what: string): void;
  /** Call before queuing work that uses it. It must be open or retained. */
  prepareFor(queue: Queue): void;
  /** Keeps it, even if it is closed, until the returned function is called once. */
  retain(): () => void;
}

/** What takes resources for work: a queue, which runs it next, or a graph's node, which keeps them. */
export interface Consumer {
  readonly context: Context;
  use(resource: Resource, what: string): void;
}
