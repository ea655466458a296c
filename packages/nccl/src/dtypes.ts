// NCCL's names for dtypes and for ways to combine elements.
import { ncclDataType_t, ncclRedOp_t } from '@cuda-ts/bindings/nccl';
import type { DType } from '@cuda-ts/core';
import { checkOneOf, wrongValue } from '@cuda-ts/core/arguments';
import type { ReduceOp } from './types.js';

const reduceOps: Record<ReduceOp, ncclRedOp_t> = {
  sum: ncclRedOp_t.ncclSum,
  prod: ncclRedOp_t.ncclProd,
  min: ncclRedOp_t.ncclMin,
  max: ncclRedOp_t.ncclMax,
  avg: ncclRedOp_t.ncclAvg,
};
const opNames = Object.keys(reduceOps) as ReduceOp[];

const scalars = new Map<string, readonly [type: ncclDataType_t, bytes: number]>([
  ['int8', [ncclDataType_t.ncclInt8, 1]],
  ['uint8', [ncclDataType_t.ncclUint8, 1]],
  ['int32', [ncclDataType_t.ncclInt32, 4]],
  ['uint32', [ncclDataType_t.ncclUint32, 4]],
  ['int64', [ncclDataType_t.ncclInt64, 8]],
  ['uint64', [ncclDataType_t.ncclUint64, 8]],
  ['float16', [ncclDataType_t.ncclFloat16, 2]],
  ['bfloat16', [ncclDataType_t.ncclBfloat16, 2]],
  ['float32', [ncclDataType_t.ncclFloat32, 4]],
  ['float64', [ncclDataType_t.ncclFloat64, 8]],
]);

/** Dtypes that NCCL can combine as another, with the ops for which that is right. */
const standIns = new Map<string, readonly [scalar: string, ops: readonly ReduceOp[]]>([
  ['bool', ['uint8', ['min', 'max']]],
  ['complex64', ['float32', ['sum', 'avg']]],
  ['complex128', ['float64', ['sum', 'avg']]],
]);

/** How NCCL is to combine an array. */
export interface Reduction {
  readonly name: ReduceOp;
  readonly op: ncclRedOp_t;
  readonly type: ncclDataType_t;
  /** The size of what NCCL counts, which may be one part of an element. */
  readonly unitBytes: number;
}

function findReduction(dtype: DType, name: ReduceOp): Reduction {
  const text = typeof dtype === 'string' ? dtype : '';
  // A vector is combined component by component.
  const [scalar, ops] = standIns.get(text) ?? [text.replace(/x\d$/, ''), opNames];
  const [type, unitBytes] = scalars.get(scalar) ?? [];
  if (type === undefined || !unitBytes) {
    const expected = `one that NCCL can combine (${[...scalars.keys(), ...standIns.keys()].join(', ')})`;
    throw wrongValue('The dtype of x', expected, dtype);
  }
  return { name, op: reduceOps[checkOneOf(`op for ${text}`, name, ops)], type, unitBytes };
}

const known = new Map<unknown, Map<DType, Reduction>>(opNames.map((name) => [name, new Map()]));

export function reductionOf(dtype: DType, op: unknown = 'sum'): Reduction {
  const cached = known.get(op)?.get(dtype);
  if (cached) return cached;
  const reduction = findReduction(dtype, checkOneOf('op', op, opNames));
  known.get(op)?.set(dtype, reduction);
  return reduction;
}
