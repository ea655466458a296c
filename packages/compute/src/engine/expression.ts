// What a kernel reads: arrays and numbers, and functions of them.
import type { StridedMemoryView } from '@cuda-ts/core';
import { wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { type Element, elementOf } from './element.js';
import type { Callable } from './operator.js';
import { remembering } from './remember.js';

export type View = StridedMemoryView;
export type Argument = View | number | bigint | boolean | null;

/** A function in the kernels' headers, as C++ names it. */
export interface Builtin {
  readonly name: string;
  readonly returns: Element;
  readonly takesChecks?: boolean;
}

type Node =
  /** An array is read element by element, and a table as a function likes. */
  | { readonly kind: 'array' | 'scalar' | 'table' | 'position' }
  | {
      readonly kind: 'call';
      readonly callee: Builtin | Callable;
      readonly operands: readonly Form[];
    }
  /** An operand together with a flag that is computed from it. */
  | { readonly kind: 'candidate'; readonly callee: Callable; readonly operands: readonly Form[] };

/** All of an expression that decides its code. Equal forms are one object. */
export type Form = Node & {
  readonly id: number;
  readonly element: Element;
  /** The elements of its arrays. */
  readonly loads: readonly Element[];
};

export interface Expression {
  readonly form: Form;
  readonly shape: readonly number[];
  /** For the kernel's parameters, in the order of the form's leaves. */
  readonly args: readonly Argument[];
  /** Those of them that are read element by element, each broadcast to `shape`. */
  readonly arrays: readonly View[];
}

const remembered = remembering<Form>();
let lastId = 0;

function leaf(kind: 'array' | 'scalar' | 'table' | 'position', element: Element): Form {
  const loads = kind === 'array' ? [element] : [];
  return { kind, id: ++lastId, element, loads };
}

const arrayForms = new WeakMap<Element, Form>();

export function arrayInput(view: View): Expression {
  const element = elementOf(view.dtype);
  let form = arrayForms.get(element);
  if (!form)
    arrayForms.set(element, (form = remembered(element.key, () => leaf('array', element))));
  const arrays = [view];
  return { form, shape: view.shape, args: arrays, arrays };
}

const none: readonly never[] = [];
let leaves: Record<'number' | 'bigint' | 'boolean' | 'table' | 'position', Form> | undefined;

function leafFor(name: keyof NonNullable<typeof leaves>): Form {
  leaves ??= {
    number: leaf('scalar', elementOf('float64')),
    bigint: leaf('scalar', elementOf('int64')),
    boolean: leaf('scalar', elementOf('bool')),
    table: leaf('table', elementOf('uint8')),
    position: leaf('position', elementOf('int64')),
  };
  return leaves[name];
}

export function scalarInput(value: number | bigint | boolean): Expression {
  return { form: leafFor(typeof value as 'number'), shape: none, args: [value], arrays: none };
}

/** A length or an index, as a 64-bit integer. */
export function indexInput(value: number): Expression {
  return { form: leafFor('bigint'), shape: none, args: [value], arrays: none };
}

/** The address of a contiguous array. */
export function tableInput(view: View): Expression {
  return { form: leafFor('table'), shape: none, args: [view], arrays: none };
}

/** Each element's index in C order. */
export function positionInput(shape: readonly number[]): Expression {
  return { form: leafFor('position'), shape, args: none, arrays: none };
}

export function isSameShape(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** By NumPy's rule. Undefined if they do not go together. */
export function broadcast(
  a: readonly number[],
  b: readonly number[],
): readonly number[] | undefined {
  if (b.length === 0 || isSameShape(a, b)) return a;
  if (a.length === 0) return b;
  const shape: number[] = [];
  for (let axis = -Math.max(a.length, b.length); axis < 0; axis++) {
    const [one = 1, other = 1] = [a.at(axis), b.at(axis)];
    if (one !== other && one !== 1 && other !== 1) return undefined;
    shape.push(one === 1 ? other : one);
  }
  return shape;
}

function joined(
  kind: 'call' | 'candidate',
  callee: Builtin | Callable,
  element: Element,
  operands: readonly Expression[],
): Expression {
  let key = 'id' in callee ? `${kind} ${callee.id}` : `${callee.name} ${element.key}`;
  let shape: readonly number[] | undefined = none;
  const [args, arrays]: [Argument[], View[]] = [[], []];
  for (const operand of operands) {
    key += `,${operand.form.id}`;
    shape &&= broadcast(shape, operand.shape);
    for (const argument of operand.args) args.push(argument);
    for (const array of operand.arrays) arrays.push(array);
  }
  if (!shape) {
    const shapes = operands.flatMap((each) => (each.arrays.length > 0 ? [each.shape] : []));
    throw wrongValue('The shapes of the inputs', 'ones that broadcast together', shapes);
  }
  const form = remembered(key, () => {
    const forms = operands.map((each) => each.form);
    const loads = forms.flatMap((each) => each.loads);
    return { kind, callee, operands: forms, id: ++lastId, element, loads } as Form;
  });
  return { form, shape, args, arrays };
}

export function call(callee: Builtin | Callable, operands: readonly Expression[]): Expression {
  return joined('call', callee, callee.returns, operands);
}

/** `element` is a `Candidate` in functions.cuh. */
export function tested(input: Expression, predicate: Callable, element: Element): Expression {
  return joined('candidate', predicate, element, [input]);
}

/** The input's values, converted as a store in a typed array would. `what` names it. */
export function converted(what: string, input: Expression, to: Element): Expression {
  const from = input.form.element;
  if (from.key === to.key) return input;
  if (from.kind === 'other' || to.kind === 'other') {
    throw wrongType(what, `of the result's dtype, since only numbers are converted`, from.dtype);
  }
  if (from.kind === 'complex' && to.kind !== 'complex' && to.kind !== 'bool') {
    const advice = "For one part of a complex array, take field('re')";
    throw wrongType(what, `real, to become ${to.key}`, from.dtype, advice);
  }
  return call({ name: `convert<${to.cpp}>`, returns: to }, [input]);
}
