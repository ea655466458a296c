// What the texture unit and the tensor copy engine both ask of a view.
import { wrongType } from '../common/errors.js';
import type { ElementType } from '../views/dtype.js';
import { type CudaOperand, operandOf, unsuitable } from '../work/operand.js';

/** A view of CUDA memory that is open and not empty. */
export interface TypedOperand extends CudaOperand {
  readonly type: ElementType;
}

export function typedOperandOf(what: string, value: unknown): TypedOperand {
  const operand = operandOf(what, value);
  const { type, byteLength } = operand.region;
  if (!type) {
    const advice = 'Give it a type with StridedMemoryView.from(buffer, { shape, dtype })';
    throw wrongType(what, 'an array or a view', value, advice);
  }
  if (byteLength === 0) throw unsuitable('ERR_INVALID_ARG_VALUE', operand, 'have elements');
  return { ...operand, type };
}

export function checkDenseRows(view: TypedOperand): void {
  const { shape, byteStrides, itemSize } = view.region;
  if (shape.at(-1) === 1 || byteStrides.at(-1) === itemSize) return;
  throw unsuitable('ERR_NOT_CONTIGUOUS', view, 'be contiguous along its last axis');
}

export function checkStart(view: TypedOperand, alignment: number): void {
  if (view.region.address % BigInt(alignment) === 0n) return;
  throw unsuitable('ERR_MISALIGNED', view, `start at a multiple of ${alignment} bytes`);
}

/** The bytes from one element to the next along an axis, which must be a multiple of `alignment`. */
export function checkStride(view: TypedOperand, axis: number, alignment: number): number {
  const stride = view.region.byteStrides[axis] as number;
  if (stride >= 0 && stride % alignment === 0) return stride;
  if (stride < 0) throw unsuitable('ERR_INVALID_ARG_VALUE', view, `step forwards on axis ${axis}`);
  const expected = `step a multiple of ${alignment} bytes on axis ${axis}, not ${stride}`;
  throw unsuitable('ERR_MISALIGNED', view, expected);
}
