import { constants } from 'node:buffer';
import { outOfRange, withCode, wrongType } from '../common/errors.js';
import { type DType, type ElementType, findElementType } from './dtype.js';

const constructors = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The typed array of each dtype that has one on every Node version. */
export interface TypedArrays {
  /** CUDA's `signed char`. */
  int8: Int8Array;
  /** CUDA's `unsigned char`. */
  uint8: Uint8Array;
  /** CUDA's `short`. */
  int16: Int16Array;
  /** CUDA's `unsigned short`. */
  uint16: Uint16Array;
  /** CUDA's `int`. */
  int32: Int32Array;
  /** CUDA's `unsigned int`. */
  uint32: Uint32Array;
  /** CUDA's `long long`. Its elements are bigints. */
  int64: BigInt64Array;
  /** CUDA's `unsigned long long`. Its elements are bigints. */
  uint64: BigUint64Array;
  /** CUDA's `float`. */
  float32: Float32Array;
  /** CUDA's `double`. */
  float64: Float64Array;
}

/** Any typed array, a Node `Buffer` included. */
export type TypedArray = TypedArrays[keyof TypedArrays] | Uint8ClampedArray;

/** A typed array on an ordinary `ArrayBuffer`, as `Blob` and others demand. */
export type Unshared<A> = A extends {
  /** A copy is never on shared memory, so its type is the one wanted. */
  slice(): infer Copy;
}
  ? Copy
  : never;

/** The dtype of a typed array's elements. */
export type DTypeOf<A extends TypedArray> = A extends Uint8ClampedArray
  ? 'uint8'
  : { [D in keyof TypedArrays]: A extends TypedArrays[D] ? D : never }[keyof TypedArrays];

// By tag, which also holds for subclasses and for arrays from another realm.
const dtypesByTag = new Map<string, DType>([
  ...Object.entries(constructors).map(([dtype, { name }]) => [name, dtype as DType] as const),
  ['Uint8ClampedArray', 'uint8'],
  ['Float16Array', 'float16'],
]);

export function isTypedArray(value: unknown): value is TypedArray {
  return tagOf(value) !== undefined;
}

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype) as object;

/** A built-in getter of typed arrays. A property read could run a getter that the user has added. */
function getterOf<T>(key: PropertyKey): (value: unknown) => T {
  // oxlint-disable-next-line typescript/unbound-method
  const getter = Object.getOwnPropertyDescriptor(typedArrayPrototype, key)?.get as () => T;
  return Function.prototype.call.bind(getter) as (value: unknown) => T;
}

export const trueByteLength: (array: TypedArray) => number = getterOf('byteLength');
const tagOf = getterOf<string | undefined>(Symbol.toStringTag);

/** The type of its elements, if it is a typed array that Node-API knows. It runs no user code. */
export function plainTypeOf(value: unknown): ElementType | undefined {
  const dtype = dtypesByTag.get(tagOf(value) ?? '');
  return dtype === undefined || dtype === 'float16' ? undefined : findElementType(dtype);
}

/** Throws if the array has been transferred, after which it would pass for an empty one. */
export function checkAttached(what: string, array: TypedArray): void {
  if (array.length > 0) return;
  try {
    array.at(0);
  } catch {
    const message = `${what} is detached: its ArrayBuffer has been transferred or has shrunk`;
    throw withCode('ERR_INVALID_ARG_TYPE', new TypeError(message));
  }
}

export function dtypeOf(what: string, array: TypedArray): DType {
  const dtype = dtypesByTag.get(tagOf(array) ?? '');
  if (!dtype) throw wrongType(what, 'a known kind of typed array', array);
  return dtype;
}

interface Constructor {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

export function constructorOf(dtype: unknown): Constructor | undefined {
  const has = typeof dtype === 'string' && Object.hasOwn(constructors, dtype);
  return has ? constructors[dtype as keyof TypedArrays] : undefined;
}

/** The engine's limit on the elements of one typed array: 2^32 on Node 20. */
export function checkArrayLength(what: string, length: number, advice: string): void {
  if (length <= constants.MAX_LENGTH) return;
  throw outOfRange(what, `at most ${constants.MAX_LENGTH} on this version of Node`, length, advice);
}

/** Undefined if the dtype has no typed array. */
export function newTypedArray(dtype: DType, length: number): TypedArray | undefined {
  const Type = constructorOf(dtype);
  if (!Type) return undefined;
  checkArrayLength('The length of a typed array', length, 'Take it in parts, with slice()');
  try {
    return new Type(length);
  } catch (error) {
    throw withCode('ERR_MEMORY_ALLOCATION_FAILED', error as Error);
  }
}
