// Turns a whole function into statements on scalars.
import { refuse } from '../errors.js';
import type { Expression, Routine, Storage, Variable } from '../ir.js';
import { type Layout, scalarLayout, scalarTypeOf } from '../layout.js';
import type { Parameter } from '../signature.js';
import { assignedFields } from '../syntax/declarations.js';
import type { Source } from '../syntax/parse.js';
import { Builder } from './builder.js';
import { inline, runFunction } from './calls.js';
import { Context, type Translation } from './context.js';
import { closureOf, lowerExpression } from './expressions.js';
import { createGlobals } from './globals.js';
import { kernelMembers, scalarMembers } from './gpu-object.js';
import { Imports } from './imports.js';
import { Memory } from './memory.js';
import { lowerStatement } from './statements.js';
import {
  type Aggregate,
  type Closure,
  describe,
  fixedObject,
  read,
  scalar,
  type Value,
} from './values.js';

function nameOf({ root }: Source, position: number): string {
  const node = root.params[position];
  const inner = node?.type === 'AssignmentPattern' ? node.left : node;
  return inner?.type === 'Identifier' ? inner.name : `parameter${position}`;
}

class Lowering {
  readonly builder = new Builder();
  readonly translation: Translation;
  readonly closure: Closure;
  readonly imports: Value;
  readonly start;
  readonly end = { name: 'end' };
  readonly parameters: (Variable | Storage)[] = [];
  readonly args: Value[];

  /** `first` is the position of the first parameter that the signature describes. */
  constructor(source: Source, signature: readonly Parameter[], imports: object, first: number) {
    const { builder } = this;
    this.start = source.placeAt(source.root.start);
    const globals = createGlobals(builder, this.start);
    this.translation = {
      builder,
      memory: new Memory(builder),
      globals,
      calls: [],
      expression: lowerExpression,
      statement: lowerStatement,
    };
    const exits = { onReturn: () => undefined, breaks: new Map(), continues: new Map() };
    const toClosure = (each: Source): Closure => {
      for (const { name, start } of assignedFields(each.root))
        builder.replaced.set(name, each.placeAt(start));
      return closureOf(new Context(this.translation, each, undefined, exits), each.root);
    };
    this.closure = toClosure(source);
    this.imports = new Imports(this.start, globals.get('Math') as Aggregate, toClosure).convert(
      'imports',
      imports,
    );
    this.args = signature.map((each, i) => this.#parameter(nameOf(source, first + i), each));
  }

  finish(work: () => void): Routine {
    const body = this.builder.nest(work);
    this.translation.memory.refuseStaleReferences();
    return { parameters: this.parameters, arrays: this.builder.arrays, body, end: this.end };
  }

  #parameter(name: string, { element, rank, isConst }: Parameter): Value {
    if (rank === 0 && element.kind === 'scalar') {
      const { dtype } = element;
      const variable = { name, type: scalarTypeOf(dtype), isConstant: true, dtype };
      this.parameters.push(variable);
      return scalar(read(variable, this.start));
    }
    const shape = Array.from({ length: rank }, () => undefined);
    const storage = {
      name,
      space: rank > 0 ? 'global' : 'value',
      element,
      shape,
      isConst,
    } as const;
    this.parameters.push(storage);
    return this.translation.memory.whole(storage);
  }
}

function refuseExtraParameters(source: Source, count: number, advice: string): void {
  const extra = source.root.params[count];
  if (!extra || extra.type === 'RestElement' || extra.type === 'AssignmentPattern') return;
  refuse(source.placeAt(extra.start), `The signature has no type for this parameter. ${advice}`);
}

export function lowerKernel(
  source: Source,
  signature: readonly Parameter[],
  imports: object,
): Routine {
  refuseExtraParameters(source, signature.length + 1, 'Give one for each parameter after gpu.');
  const lowering = new Lowering(source, signature, imports, 1);
  const { translation, builder, closure, start, end } = lowering;
  const gpu = fixedObject('gpu', [
    ...kernelMembers(translation, start),
    ...scalarMembers(lowering.imports),
  ]);
  return lowering.finish(() =>
    runFunction(translation, closure, [gpu, ...lowering.args], (context, argument) => {
      if (argument) context.value(argument, 'effect');
      builder.add({ kind: 'jump', label: end });
    }),
  );
}

const widest = { number: 'float64', bigint: 'int64', boolean: 'bool' } as const;

/** Its last statements store the result. With no `returns`, that is one store of a scalar. */
export function lowerFunction(
  source: Source,
  signature: readonly Parameter[],
  imports: object,
  returns: Layout | undefined,
): Routine & { readonly result: Storage } {
  refuseExtraParameters(
    source,
    signature.length + 1,
    'Give one for each parameter but a last gpu.',
  );
  const lowering = new Lowering(source, signature, imports, 0);
  const { translation, closure, start } = lowering;
  const gpu = fixedObject('gpu', scalarMembers(lowering.imports));
  let result: Storage | undefined;
  const routine = lowering.finish(() => {
    const value = inline(
      translation,
      closure,
      [...lowering.args, gpu],
      returns?.dtype === 'bool' ? 'test' : 'value',
      start,
    );
    if (!returns && value.kind !== 'scalar') {
      refuse(
        start,
        `The function returns ${describe(value)}. Return a number, or give its dtype as { returns }.`,
      );
    }
    const element =
      returns ?? scalarLayout(widest[(value as { expression: Expression }).expression.type]);
    result = { name: 'result', space: 'value', element, shape: [], isConst: false };
    translation.memory.store(translation.memory.whole(result), value, start);
  });
  return { ...routine, result: result as Storage };
}
