// Calls. Each is inlined, so a function has the types and ranges of each call's own arguments.
import type { CallExpression, Expression as ExpressionNode, Pattern, SpreadElement } from 'acorn';
import { type Place, refuse } from '../errors.js';
import type { Label } from '../ir.js';
import { hasFunctionInHead, hasNoInnerFunction, returnsAtEnd } from '../syntax/declarations.js';
import { namedFunctionIn } from '../syntax/injected.js';
import { bigintIn } from '../syntax/rewritten.js';
import { destructure } from './assignment.js';
import { addBlock } from './blocks.js';
import { named, VariableCell } from './cells.js';
import { choose } from './conditions.js';
import { Context, type Exits, type Translation, truthOf, type Use } from './context.js';
import { needsSplit } from './merged-calls.js';
import { itemsOf } from './properties.js';
import {
  type Binding,
  type Closure,
  constant,
  describe,
  scalar,
  sinceMade,
  tuple,
  undefinedValue,
  type Value,
} from './values.js';

/** The arguments of a call, or the items of a tuple. */
export function listOf(
  context: Context,
  nodes: readonly (ExpressionNode | SpreadElement)[],
): Value[] {
  return context.builder.inOrder(
    nodes.map(
      (node) => () =>
        node.type === 'SpreadElement'
          ? itemsOf(context, context.value(node.argument), context.at(node))
          : context.value(node),
    ),
  );
}

/** `apply(f)` inside `apply(g)` is not recursion. */
function isRecursive({ calls }: Translation, closure: Closure, args: readonly Value[]): boolean {
  return calls.some(
    (call) =>
      call.closure.node === closure.node &&
      args.every((each, i) => {
        const earlier = call.args[i];
        return (
          each.kind !== 'closure' || (earlier?.kind === 'closure' && earlier.node === each.node)
        );
      }),
  );
}

/** Such a `var` is another variable than the one that a function in a default value sees. */
function refuseSplitParameter({ node, source }: Closure): void {
  for (const [name, { isRedeclared }] of source.declarations.get(node) ?? []) {
    if (isRedeclared && hasFunctionInHead(node))
      refuse(source.placeAt(node.start), `The var ${name} is also a parameter. Rename it.`);
  }
}

/** Lets a parameter share an object whose name is reassigned, if that cannot happen while it does. */
function lend(context: Context, { node }: Closure, parameter: Pattern, value: Value): boolean {
  if (parameter.type !== 'Identifier' || value.kind !== 'aggregate') return false;
  const binding = context.find(parameter.name) as Binding;
  const isSafe = value.state === 'reassigned' && value.isKeptInCalls;
  if (!isSafe || binding.declaration.writes > 0 || !hasNoInnerFunction(node)) return false;
  binding.content = value;
  return true;
}

export function runFunction(
  translation: Translation,
  closure: Closure,
  args: readonly Value[],
  onReturn: Exits['onReturn'],
): void {
  const { node, source } = closure;
  const { builder } = translation;
  if (node.async || node.generator) {
    refuse(
      source.placeAt(node.start),
      'A kernel can neither await nor yield. Write a plain function.',
    );
  }
  refuseSplitParameter(closure);
  const context = new Context(translation, source, closure.scope, {
    onReturn,
    breaks: new Map(),
    continues: new Map(),
  }).enter(node);
  // A default value can run code, which must not change the later arguments.
  const isSimple = node.params.every(({ type }) => type === 'Identifier');
  const given = isSimple ? args : args.map((each) => builder.freezeValue(each));
  translation.calls.push({ closure, args });
  node.params.forEach((parameter, i) => {
    const isRest = parameter.type === 'RestElement';
    const value = isRest ? tuple(given.slice(i), builder.tick()) : (given[i] ?? undefinedValue);
    if (lend(context, closure, parameter, value)) return;

    destructure(
      context,
      isRest ? parameter.argument : parameter,
      value,
      'declare',
      sinceMade(value),
    );
  });
  if (node.body.type === 'BlockStatement') context.run(node.body);
  else onReturn(context, node.body, context.at(node.body));
  translation.calls.pop();
}

export function inline(
  translation: Translation,
  closure: Closure,
  args: readonly Value[],
  use: Use,
  place: Place,
): Value {
  const { builder } = translation;
  if (isRecursive(translation, closure, args)) {
    refuse(place, 'A kernel cannot use recursion. Write a loop, with gpu.local for a stack.');
  }
  let value = undefinedValue;
  if (returnsAtEnd(closure.node)) {
    runFunction(translation, closure, args, (context, argument) => {
      if (argument) value = context.value(argument, use);
    });
    return value;
  }
  const [end, since]: [Label, number] = [{ name: 'returned' }, builder.tick()];
  const result = new VariableCell(builder, 'result', 'result');
  if (use === 'test') result.write(scalar(constant(false, place)), place, since);
  addBlock(builder, end, () =>
    runFunction(translation, closure, args, (context, argument, at) => {
      value = argument ? context.value(argument, use) : undefinedValue;
      if (use !== 'effect' && value.kind !== 'undefined') {
        result.write(use === 'test' ? scalar(truthOf(value, at)) : value, at, since);
      }
      builder.add({ kind: 'jump', label: end });
    }),
  );
  return result.isEmpty ? undefinedValue : result.read(place);
}

export function call(context: Context, node: CallExpression, use: Use): Value {
  const place = context.at(node);
  const isFree = (name: string): boolean => !context.find(name);
  const big = bigintIn(node, isFree);
  if (big !== undefined) return scalar(constant(big, place));
  const kept = namedFunctionIn(node, context.source.declarations, isFree);
  const inner = kept && context.value(kept);
  if (inner?.kind === 'closure') return inner;
  const given = context.value(node.callee as ExpressionNode);
  // `Number` and `BigInt` are functions that have properties.
  const callee = given.kind === 'aggregate' ? (given.callable ?? given) : given;
  if (callee.kind !== 'closure' && callee.kind !== 'builtin') {
    refuse(
      place,
      `This is ${describe(callee)}, which cannot be called. Check the order of the parameters.`,
    );
  }
  const [only, another] = node.arguments;
  const isTest = callee === context.translation.globals.get('Boolean') && only && !another;
  if (isTest && only.type !== 'SpreadElement') return scalar(context.test(only));
  const callWith = (known: readonly Value[], nodes: CallExpression['arguments']): Value => {
    const at = nodes.findIndex(
      (each, i) =>
        each.type === 'ConditionalExpression' &&
        needsSplit(context, callee, each, known.length + i),
    );
    const split = nodes[at];
    if (split?.type !== 'ConditionalExpression') {
      const args = [...known, ...listOf(context, nodes)];
      return callee.kind === 'builtin'
        ? callee.call(args, place)
        : inline(context.translation, callee, args, use, place);
    }
    const earlier = listOf(context, nodes.slice(0, at)).map((each) =>
      named(context.builder, each, 'argument'),
    );
    const side = (branch: ExpressionNode) => (): Value =>
      callWith([...known, ...earlier], [branch, ...nodes.slice(at + 1)]);
    return choose(
      context,
      context.test(split.test),
      side(split.consequent),
      side(split.alternate),
      use,
      place,
    );
  };
  return callWith([], node.arguments);
}
