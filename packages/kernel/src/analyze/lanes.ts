// Recognizes what a warp's lanes agree on although it comes from `threadIdx.x`, such as
// `threadIdx.x >> 5`. A kernel with warp operations has a block whose x is a multiple of 32.
import { isWithin } from '../facts.js';
import { type Alignment, type Expression, operandsOf, rangeOf, type Variable } from '../ir.js';

const warpSize = 32;

export class Lanes {
  readonly #alignments = new Map<Variable, Alignment | undefined>();
  readonly #isSameInWarp: (expression: Expression) => boolean;

  constructor(isSameInWarp: (expression: Expression) => boolean) {
    this.#isSameInWarp = isSameInWarp;
  }

  /** `value` is undefined if only some lanes assign it. Returns whether the variable has lost its alignment. */
  assign(variable: Variable, value: Expression | undefined): boolean {
    const alignment = value && this.#alignmentOf(value);
    if (!this.#alignments.has(variable)) this.#alignments.set(variable, alignment);
    const known = this.#alignments.get(variable);
    if (known === undefined || known === alignment) return false;
    this.#alignments.set(variable, undefined);
    return true;
  }

  /** Whether it changes only from one warp to the next. */
  splitsAtWarps(expression: Expression): boolean {
    if (
      expression.kind !== 'operator' ||
      !/^([<>]=?|>>>?|(floor|trunc)Divide)$/.test(expression.name)
    )
      return false;
    const { name } = expression;
    const [a, b] = operandsOf(expression);
    const isMirrored = this.#alignmentOf(a) !== 'lane';
    const [lane, other] = isMirrored ? [b, a] : [a, b];
    if (isMirrored && this.#alignmentOf(lane) !== 'lane') return false;
    const value = other.kind === 'constant' ? Number(other.value) : Number.NaN;
    const isMultiple = this.#alignmentOf(other) === 'multiple';
    if (/^[<>]=?$/.test(name)) {
      return (name === '<' || name === '>=') === isMirrored
        ? (value + 1) % warpSize === 0
        : isMultiple;
    }
    return (
      !isMirrored &&
      (name.startsWith('>>') ? (value & 31) >= 5 : isMultiple && rangeOf(other).lo > 0)
    );
  }

  #alignmentOf(expression: Expression): Alignment | undefined {
    const range = rangeOf(expression);
    if (expression.type !== 'number' || !range.isWhole || range.mayBeNaN) return undefined;
    if (expression.kind === 'input') return expression.input.alignment;
    if (expression.kind === 'read') return this.#alignments.get(expression.variable);
    if (expression.kind === 'constant') return range.lo % warpSize === 0 ? 'multiple' : undefined;
    if (expression.kind !== 'operator') return undefined;
    const [a, b] = operandsOf(expression);
    if (expression.name === 'int32') return this.#alignmentOf(a);
    if (!/^[+*]$/.test(expression.name) || !isWithin(range, 0, 2 ** 53 - 1)) return undefined;
    const [first, second] = [this.#alignmentOf(a), this.#alignmentOf(b)];
    if (first !== 'multiple' && second !== 'multiple') return undefined;
    const [other, alignment] = first === 'multiple' ? [b, second] : [a, first];
    if (expression.name === '+') return alignment;
    return this.#isSameInWarp(other) ? 'multiple' : undefined;
  }
}
