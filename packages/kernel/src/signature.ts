// The types of a kernel's parameters.
import type { ComplexName, DType, ScalarName, StructType, VectorName } from '@cuda-ts/core';
import { checkBoolean, checkOptions, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { checkLayout, findLayout, type Layout } from './layout.js';

/** A dtype that has a name. */
export type ElementName = ScalarName | VectorName | ComplexName;

/** A dtype that a kernel can take, by value or as the elements of an array. */
export type ElementType = ElementName | StructType;

/** How many axes an array can have. */
export type Rank = 1 | 2 | 3 | 4 | 5 | 6;

/** An array parameter, from {@link arrayOf}. */
export interface ArrayOf<
  Element extends ElementType = ElementType,
  Axes extends Rank = Rank,
  Const extends boolean = boolean,
> {
  /** Tells it from a dtype. */
  readonly kind: 'arrayOf';
  /** The dtype of its elements. */
  readonly element: Element;
  /** How many axes it has. */
  readonly rank: Axes;
  /** Whether the kernel only reads it. */
  readonly const: Const;
}

/** One entry of a signature: a value such as `'float32'`, or an array such as `'const float32[][]'`. */
export type ParameterSpec =
  ElementType | `${'const ' | ''}${ElementName}${'[]' | '[][]' | '[][][]' | '[][][][]'}` | ArrayOf;

export interface Parameter {
  readonly element: Layout;
  /** 0 for a value. */
  readonly rank: number;
  readonly isConst: boolean;
}

const mostAxes = 6;

/**
 * The type of an array parameter, for elements that are structs.
 * @example
 * ```ts
 * const Body = struct({ x: 'float32', mass: 'float32' });
 * const signature = [arrayOf(Body), arrayOf(Body, { rank: 2, const: true })];
 * ```
 * @see docs/typescript-kernels.md#use-structs
 */
export function arrayOf<
  const Element extends ElementType,
  const Axes extends Rank = 1,
  const Const extends boolean = false,
>(
  element: Element,
  options: { readonly rank?: Axes; readonly const?: Const } = {},
): ArrayOf<Element, NoInfer<Axes>, NoInfer<Const>> {
  checkOptions('arrayOf', options, ['rank', 'const']);
  const { rank = 1 as Axes, const: isConst = false as Const } = options;
  const type = Object.freeze({ kind: 'arrayOf', element, rank, const: isConst } as const);
  readArrayOf('', type);
  return type;
}

function readArrayOf(prefix: string, { element, rank, const: isConst }: ArrayOf): Parameter {
  if (!Number.isInteger(rank) || rank < 1 || rank > mostAxes)
    throw wrongValue(`${prefix}rank`, `from 1 to ${mostAxes}`, rank);
  checkBoolean(`${prefix}const`, isConst);
  return { element: checkLayout(`${prefix}element`, element), rank, isConst };
}

function readParameter(what: string, given: unknown): Parameter {
  if ((Object(given) as ArrayOf).kind === 'arrayOf')
    return readArrayOf(`${what}.`, given as ArrayOf);
  const [, qualifier, name, axes = ''] =
    (typeof given === 'string' && /^(const )?(\w+)((?:\[\]){1,4})$/.exec(given)) || [];
  const element = findLayout(name ?? given);
  if (!element)
    throw wrongValue(
      what,
      "a dtype such as 'float32', an array such as 'const float32[]', or arrayOf(…)",
      given,
    );
  return { element, rank: axes.length / 2, isConst: name === undefined || qualifier !== undefined };
}

export function readSignature(signature: unknown): Parameter[] {
  if (!Array.isArray(signature))
    throw wrongType('signature', "an array such as ['float32', 'float32[]']", signature);
  return Array.from(signature as DType[], (each, i) => readParameter(`signature[${i}]`, each));
}
