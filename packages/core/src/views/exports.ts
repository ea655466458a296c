// What the package exports from this folder.
export {
  array,
  type ArrayType,
  type CompositeType,
  type DType,
  type Field,
  type Members,
  pointer,
  type PointerType,
  struct,
  type StructOptions,
  type StructType,
  type ValueOf,
  type VectorName,
} from './dtype.js';
export type { Range, Shape } from './layout.js';
export type { Memory } from './region.js';
export type { ScalarName } from './scalar.js';
export type { DTypeOf, TypedArray, TypedArrays, Unshared } from './typed-arrays.js';
export { StridedMemoryView, type ViewOptions } from './view.js';
