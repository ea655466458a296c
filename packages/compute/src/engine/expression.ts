// What a kernel reads: arrays and numbers, and functions of them.
import type { StridedMemoryView } from '@cuda-ts/core';
import {
  broadcastShapes,
  isSameShape,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { type Element, elementOf } from './element.js';
import type { Callable } from './operator.js';
import { remembering } from './remember.js';

export type View = StridedMemoryView;
export type Argument = View | Scalar | number | bigint | boolean | null;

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
  readonly element: Element;
  /** The elements of its arrays. */
  readonly loads: readonly Element[];
  /** Its nodes, with itself. */
  readonly size: number;
};

export interface Expression {
  readonly form: Form;
  readonly shape: readonly number[];
  /** For the kernel's parameters, in the order of the form's leaves. */
  readonly args: readonly Argument[];
  /** Those of them that are read element by element, each broadcast to `shape`. */
  readonly arrays: readonly View[];
  /** They are all contiguous, aligned and of that shape, so their strides need no looking at. */
  readonly isDense: boolean;
}

/** The strides of more would not fit the parameters of a kernel. */
const mostArrays = 64;
export const mostNodes = 256;

const remembered = remembering<Form>();

function leaf(kind: 'array' | 'scalar' | 'table' | 'position', element: Element): Form {
  const loads = kind === 'array' ? [element] : [];
  return { kind, element, loads, size: 1 };
}

const arrayForms = remembering<Form>();

export function arrayInput(view: View): Expression {
  const element = elementOf(view.dtype);
  const form = arrayForms([element], () => leaf('array', element));
  const arrays = [view];
  const isDense = view.isContiguous() && view.byteOffset % element.alignment === 0;
  // A frozen array is slow to read.
  return { form, shape: [...view.shape], args: arrays, arrays, isDense };
}

/** As a shape, this very array stands for a value that fits any. */
const none: readonly never[] = [];
let leaves:
  Record<'number' | 'bigint' | 'unsigned' | 'boolean' | 'table' | 'position', Form> | undefined;

function leafFor(name: keyof NonNullable<typeof leaves>): Form {
  leaves ??= {
    number: leaf('scalar', elementOf('float64')),
    bigint: leaf('scalar', elementOf('int64')),
    unsigned: leaf('scalar', elementOf('uint64')),
    boolean: leaf('scalar', elementOf('bool')),
    table: leaf('table', elementOf('uint8')),
    position: leaf('position', elementOf('int64')),
  };
  return leaves[name];
}

type Single = number | bigint | boolean;

function formOf(value: Single): Form {
  return leafFor(
    typeof value === 'bigint' && value >= 2n ** 63n ? 'unsigned' : (typeof value as 'number'),
  );
}

/** A number among a user's inputs. Unlike a plain one, it may differ when a call is replayed. */
export class Scalar {
  readonly value: Single;
  readonly form: Form;

  constructor(value: Single) {
    this.value = value;
    this.form = formOf(value);
  }
}

export function scalarInput(value: Single | Scalar): Expression {
  return {
    form: value instanceof Scalar ? value.form : formOf(value),
    shape: none,
    args: [value],
    arrays: none,
    isDense: true,
  };
}

/** A length or an index, as a 64-bit integer. */
export function indexInput(value: number): Expression {
  return { form: leafFor('bigint'), shape: none, args: [value], arrays: none, isDense: true };
}

/** The address of a contiguous array. */
export function tableInput(view: View): Expression {
  return { form: leafFor('table'), shape: none, args: [view], arrays: none, isDense: true };
}

/** Each element's index in C order. */
export function positionInput(shape: readonly number[]): Expression {
  return { form: leafFor('position'), shape, args: none, arrays: none, isDense: true };
}

function joined(
  kind: 'call' | 'candidate',
  callee: Builtin | Callable,
  element: Element,
  operands: readonly Expression[],
): Expression {
  const keys: unknown[] = [kind, 'define' in callee ? callee : callee.name, element];
  const args: Argument[] = [];
  const arrays: View[] = [];
  let shape: readonly number[] | undefined;
  let isDense = true;
  for (const operand of operands) {
    keys.push(operand.form);
    for (const argument of operand.args) args.push(argument);
    for (const array of operand.arrays) arrays.push(array);
    if (operand.shape === none) continue;
    isDense &&= operand.isDense;
    if (shape && isSameShape(shape, operand.shape)) continue;
    isDense &&= !shape;
    shape = shape ? broadcastShapes(shape, operand.shape) : operand.shape;
    if (shape) continue;
    const shapes = operands.flatMap((each) => (each.shape === none ? [] : [each.shape]));
    throw wrongValue('The shapes of the inputs', 'ones that broadcast together', shapes);
  }
  const form = remembered(keys, () => {
    const forms = operands.map((each) => each.form);
    const loads = forms.flatMap((each) => each.loads);
    const size = forms.reduce((sum, each) => sum + each.size, 1);
    if (loads.length > mostArrays)
      throw outOfRange(
        'The number of arrays, with those of each lazy(),',
        `at most ${mostArrays}`,
        loads.length,
      );
    if (size > mostNodes)
      throw outOfRange(
        'The number of inputs and operators, with those of each lazy(),',
        `at most ${mostNodes}`,
        size,
      );
    return { kind, callee, operands: forms, element, loads, size } as Form;
  });
  return { form, shape: shape ?? none, args, arrays, isDense };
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
