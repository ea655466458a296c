import type { DoWhileStatement, ForOfStatement, ForStatement, WhileStatement } from 'acorn';
import type { Expression, Label, Statement } from '../ir.js';
import { destructure } from './assignment.js';
import { addBlock } from './blocks.js';
import { named } from './cells.js';
import type { Context } from './context.js';
import { binary, not } from './operators.js';
import { checkIterable, getProperty } from './properties.js';
import { constant, expressionOf, read, scalar, type Value } from './values.js';

export type LoopNode = ForStatement | ForOfStatement | WhileStatement | DoWhileStatement;

/** A `for…of` over a longer tuple is a real loop, which needs items of one type. */
const mostUnrolled = 32;

interface Parts {
  readonly test?: (() => Expression) | undefined;
  readonly isTestLast?: boolean;
  readonly body: (inner: Context) => void;
  readonly update?: () => void;
}

function inLoop(context: Context, labels: readonly string[], next: Label, exit: Label): Context {
  const continues = new Map(context.exits.continues);
  for (const name of ['', ...labels]) continues.set(name, next);
  return context.withExits({ breaks: new Map(context.exits.breaks).set('', exit), continues });
}

function addLoop(context: Context, labels: readonly string[], parts: Parts): void {
  const { builder } = context;
  const [next, exit] = [{ name: 'next' }, { name: 'done' }];
  const period = { start: builder.tick(), end: Infinity };
  const leaveUnless = (test: Expression | undefined): Statement[] => {
    const jump = { kind: 'jump', label: exit } as const;
    if (!test || test.kind === 'constant') return test?.value === false ? [jump] : [];
    return [{ kind: 'if', test: not(test, test.place), yes: [jump], no: [] }];
  };
  builder.loops.push(period);
  let test: Expression | undefined;
  const body = builder.nest(() => (test = parts.isTestLast ? undefined : parts.test?.()));
  // A test that needs statements goes inside the loop.
  if (body.length > 0 || test?.kind === 'constant') {
    body.push(...leaveUnless(test));
    test = undefined;
  }
  builder.nest(() => parts.body(inLoop(context, labels, next, exit)), body);
  const update = builder.nest(() => {
    parts.update?.();
    if (parts.isTestLast) builder.addAll(leaveUnless(parts.test?.()));
  });
  builder.loops.pop();
  period.end = builder.tick();
  builder.add({ kind: 'loop', test, body, update, next, exit });
}

function forOf(context: Context, node: ForOfStatement, labels: readonly string[]): void {
  const { builder } = context;
  const place = context.at(node.right);
  const given = context.value(node.right);
  const items =
    given.kind === 'aggregate' && given.state === 'literal'
      ? builder.freezeValue(given)
      : named(builder, given, 'items');
  checkIterable(items, place);
  const runWith = (outer: Context, index: Expression): void => {
    const inner = outer.enter(node);
    const { left } = node;
    const item = getProperty(inner, items, scalar(index), place);
    const [declared] = left.type === 'VariableDeclaration' ? left.declarations : [];
    destructure(inner, declared?.id ?? (left as never), item, declared ? 'declare' : 'assign');
    inner.run(node.body);
  };
  if (items.kind === 'aggregate' && items.fields.size <= mostUnrolled) {
    const exit = { name: 'done' };
    return addBlock(builder, exit, () => {
      for (let i = 0; i < items.fields.size; i++) {
        const next = { name: 'next' };
        addBlock(builder, next, () =>
          runWith(inLoop(context, labels, next, exit), constant(i, place)),
        );
      }
    });
  }
  const counter = { name: 'index', type: 'number', isConstant: false } as const;
  const index = read(counter, place);
  const length: Value = getProperty(context, items, { kind: 'string', text: 'length' }, place);
  builder.assign(counter, constant(0, place));
  addLoop(context, labels, {
    test: () => binary('<', index, expressionOf(length, place), place),
    body: (inner) => runWith(inner, index),
    update: () => builder.assign(counter, binary('+', index, constant(1, place), place)),
  });
}

/** `labels` are those that the loop has, for `continue`. */
export function lowerLoop(outer: Context, node: LoopNode, labels: readonly string[]): void {
  if (node.type === 'ForOfStatement') return forOf(outer, node, labels);
  const first = outer.enter(node);
  const { init, update } = node.type === 'ForStatement' ? node : { init: null, update: null };
  if (init?.type === 'VariableDeclaration') first.run(init);
  else if (init) first.value(init, 'effect');
  const context = first.nextTurn();
  const { test } = node;
  addLoop(context, labels, {
    test: test ? () => context.test(test) : undefined,
    isTestLast: node.type === 'DoWhileStatement',
    body: (inner) => inner.run(node.body),
    update: () => {
      if (update) context.nextTurn().value(update, 'effect');
    },
  });
}
