// Turns what the user gave for a node into its work, for a new node or for an update.
import { createHostFunction } from '@cuda-ts/bindings/support';
import { checkOptions } from '../common/checks.js';
import { invalidState } from '../common/errors.js';
import { readHostFunction } from '../execution/callbacks.js';
import { stateOf } from '../execution/event-state.js';
import { fill } from '../memory/copy/fill.js';
import { Kept } from '../memory/kept.js';
import { copy } from '../texture/copy.js';
import { type Definition, definitionOf } from './definition.js';
import { planKernel } from './kernel-work.js';
import { checkReplaces } from './mismatch.js';
import type { Node } from './node.js';
import { type GraphNodeType, nodeType, Work } from './work.js';

type Given = Readonly<Record<string, unknown>>;

function planEvent(work: Work, use: 'record' | 'wait', given: unknown): void {
  const state = stateOf('event', given);
  if (use === 'record') state.checkFor(work.context, 'graph');
  const { handle: event, resource } = state.lend(use);
  work.keep(resource);
  work.operations.push({
    params:
      use === 'record'
        ? { type: nodeType('EVENT_RECORD'), eventRecord: { event } }
        : { type: nodeType('WAIT_EVENT'), eventWait: { event } },
  });
}

function planCallback(work: Work, callback: unknown): void {
  const made =
    typeof callback === 'function' ? createHostFunction(callback as () => void) : undefined;
  if (made) {
    work.own(new Kept(work.context, made.close));
    work.traits.add('callbacks');
  }
  const host = { fn: made?.fn ?? readHostFunction(callback) };
  work.operations.push({ params: { type: nodeType('HOST'), host } });
}

function planChild(work: Work, given: unknown): void {
  const child = definitionOf('definition', given);
  child.checkComplete();
  if (child === work.root) throw invalidState('A graph cannot be embedded in itself');
  child.kept.checkFor(work.context, 'definition');
  if (child.isSingleUse) {
    throw invalidState('A graph that has conditional nodes or graph memory cannot be embedded');
  }
  for (const { work: inner } of child.nodes) {
    for (const resource of inner.resources) work.keep(resource);
    for (const code of inner.code) work.code.add(code);
    for (const trait of inner.traits) work.traits.add(trait);
  }
  if (child.partition) work.code.add(child.partition);
  for (const resource of child.extras) work.keep(resource);
  work.operations.push({ params: { type: nodeType('GRAPH'), graph: { graph: child.handle } } });
}

const planners = {
  copy: [['source', 'destination'], (work, given) => copy(work, given.source, given.destination)],
  fill: [['destination', 'value'], (work, given) => fill(work, given.destination, given.value)],
  record: [['event'], (work, { event }) => planEvent(work, 'record', event)],
  wait: [['event'], (work, { event }) => planEvent(work, 'wait', event)],
  callback: [['callback'], (work, { callback }) => planCallback(work, callback)],
  child: [['definition'], (work, { definition }) => planChild(work, definition)],
} satisfies Record<string, [keys: string[], plan: (work: Work, given: Given) => void]>;

export type Updatable = 'kernel' | keyof typeof planners;

/** Gives the work to `take`, which must hold what it needs of it before it returns. */
export function withWork<T>(
  root: Definition,
  type: Updatable,
  given: Given,
  take: (work: Work) => T,
  previous?: Work,
): T {
  const work = new Work(root, type, given);
  try {
    if (type === 'kernel') planKernel(work, given, previous);
    else planners[type][1](work, given);
    return take(work);
  } finally {
    work.settle();
  }
}

function isUpdatable(type: GraphNodeType): type is Updatable {
  return type === 'kernel' || Object.hasOwn(planners, type);
}

/** As {@link withWork}, for work that is like the `current` one but for `changes`. */
export function withChangedWork(
  node: Node,
  current: () => Work,
  changes: unknown,
  take: (work: Work) => void,
): void {
  const previous = current();
  const { root, type } = previous;
  if (!isUpdatable(type)) throw invalidState(`A node of type '${type}' has nothing to update`);
  const keys = type === 'kernel' ? ['kernel', 'config', 'args'] : planners[type][0];
  checkOptions(`An update of a ${type} node`, changes, keys);
  const entries = keys.map((key) => [key, (changes as Given)[key]] as const);
  const changed = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  const given = type === 'kernel' ? changed : { ...previous.parameters, ...changed };
  const checkAndTake = (work: Work): void => {
    // What was kept from it would have been let go of.
    if (current() !== previous) throw invalidState('A getter changed the node during its update');
    checkReplaces(node, previous, work);
    take(work);
  };
  withWork(root, type, given, checkAndTake, previous);
}
