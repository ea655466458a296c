// Checks one argument of a launch against its parameter, and writes it.
import { invalidState, notContiguous, show, withCode, wrongType } from '../common/errors.js';
import { type Parameter, vectorOfComplex } from '../compiler/parameter.js';
import { type HandleDetails, kernelHandles } from '../context/kernel-handle.js';
import { disagreement } from '../views/agreement.js';
import { isBigEndian, unnest } from '../views/composites.js';
import type { ElementType } from '../views/dtype.js';
import { readElement } from '../views/host-access.js';
import { bytesInArray } from '../views/host-bytes.js';
import { type Region, regionOf, wellAligned } from '../views/region.js';
import { addressScalar, scalarError, tryWriteScalar } from '../views/scalar.js';
import { isTypedArray } from '../views/typed-arrays.js';
import { encodeValue } from '../views/values.js';
import { unsuitable } from '../work/operand.js';
import type { Scope } from '../work/scope.js';
import { layoutOf, type Plan, type Slot, takesObject } from './plan.js';
import { writeShape } from './span.js';

function refuse(
  code: string,
  slot: Slot,
  complaint: string,
  value: unknown,
  advice?: string,
): TypeError {
  return unsuitable(code, { what: slot.what, value }, complaint, advice);
}

export function countError({ description, slots }: Plan, count: number): TypeError {
  const expected = `${slots.length} argument${slots.length === 1 ? '' : 's'}`;
  const message = `${description} takes ${expected}, but got ${count}`;
  return withCode('ERR_ARGUMENT_COUNT', new TypeError(message));
}

function unknownTypeError(slot: Slot, value: unknown): TypeError {
  const message =
    `${slot.what} is of a type that the code does not tell, so ${show(value)} cannot be passed. ` +
    "Give the signature, as in getKernel(name, ['float32', 'const float32*'])";
  return withCode('ERR_UNKNOWN_SIGNATURE', new TypeError(message));
}

/** Whether it may stand for a struct of which only the size is known. */
function isRecordLike(type: ElementType): boolean {
  return (type.form === 'struct' || type.form === 'bytes') && !isBigEndian(type);
}

/** Whether records of this type can stand for the struct. A signature's own record has to be matched exactly. */
function fitsStruct({ layout, declared }: Parameter, type: ElementType): boolean {
  if (declared && (layout?.key === declared.key || type.key === declared.key)) {
    return !isBigEndian(type) && !disagreement(declared, type);
  }
  return layout?.key === type.key;
}

/** Says which field is wrong, if the compiler's struct is known. */
function fieldAdvice({ declared }: Parameter, type: ElementType | undefined): string | undefined {
  const problem = declared && type?.form === 'struct' && disagreement(declared, type);
  return problem ? `They differ: ${problem}` : undefined;
}

function pointsTo(slot: Slot, type: ElementType): boolean {
  const target = slot.pointer?.target;
  // An array of arrays is, to C, an array of their elements.
  if (type.form === 'sequence' && typeof type.dtype !== 'string')
    return pointsTo(slot, type.element);
  if (target === 'void' || target === type.name) return true;
  if (target === 'char') return type.name === 'int8' || type.name === 'uint8';
  if (target?.endsWith('*')) return type.form === 'pointer' || type.name === 'uint64';
  if (target !== 'struct') return target === (vectorOfComplex[type.name] ?? type.name);
  const { layout, targetSize = type.itemSize } = slot.parameter;
  if (!layout) return isRecordLike(type) && targetSize === type.itemSize;
  return (type.form === 'struct' || type.form === 'bytes') && fitsStruct(slot.parameter, type);
}

function checkElements(slot: Slot, type: ElementType, value: unknown): void {
  if (pointsTo(slot, type)) return;
  const { layout, targetSize } = slot.parameter;
  const elements =
    layout?.name ?? (targetSize ? `struct(${targetSize} bytes)` : slot.pointer?.target);
  const advice = fieldAdvice(slot.parameter, unnest(type, 'but not vectors').element);
  throw refuse('ERR_INVALID_ARG_TYPE', slot, `have elements of ${elements}`, value, advice);
}

/** A `const` pointer reads, and any other writes. */
export function access(scope: Scope, { isWrite, what }: Slot, region: Region): void {
  if (isWrite) scope.write(region, what);
  else scope.read(region, what);
}

function checkMemory(slot: Slot, region: Region, value: unknown, takesStrides = false): void {
  if (!region.device) throw notPointerError(slot, value);
  const { type } = region;
  const { targetAlignment } = slot;
  if (type && type !== slot.fitted) checkElements(slot, type, value);
  if (!region.contiguous && !takesStrides) throw notContiguous(slot.what, value);
  if (!region.aligned || region.addressLow % targetAlignment !== 0) {
    const alignment = Math.max(type?.alignment ?? 1, targetAlignment);
    throw refuse('ERR_MISALIGNED', slot, `be aligned to ${alignment} bytes`, value);
  }
  if (region.readonly && slot.isWrite) {
    throw refuse(
      'ERR_READ_ONLY',
      { ...slot, what: `${slot.what} is not const, so it` },
      'be writable',
      value,
    );
  }
  const fitted = type ?? wellAligned;
  if (fitted.alignment >= targetAlignment) slot.fitted = fitted;
}

function notPointerError(
  slot: Slot,
  value: unknown,
  expected = 'device memory, an address (a bigint) or null',
): TypeError {
  if (typeof value === 'number' && slot.parameter.type === 'unknown') {
    return unknownTypeError(slot, value);
  }
  let advice: string | undefined;
  if (isTypedArray(value) || regionOf(value)) {
    advice = 'A kernel cannot reach ordinary memory: pass `await stream.upload(array)`';
  } else if (value instanceof Promise) {
    advice = 'Is an await missing?';
  }
  return wrongType(slot.what, expected, value, advice);
}

function writePointer(data: DataView, slot: Slot, value: unknown, scope: Scope): void {
  const region = regionOf(value);
  if (region) {
    checkMemory(slot, region, value);
    access(scope, slot, region);
    data.setBigUint64(slot.offset, region.address, true);
  } else if (value === null) {
    data.setBigUint64(slot.offset, 0n, true);
  } else if (typeof value !== 'bigint') {
    throw notPointerError(slot, value);
  } else if (!tryWriteScalar(data, slot.offset, addressScalar, value)) {
    throw scalarError(slot.what, addressScalar, value);
  }
}

/** The bytes of a host view of one element, if it is of the parameter's type. */
function bytesOfView({ parameter }: Slot, region: Region | undefined): Uint8Array | undefined {
  const { type, size } = parameter;
  const layout = layoutOf(parameter);
  // CUDA memory is left out, even if pinned: work that is queued may be about to change it.
  const given = region?.device ? undefined : region?.type;
  if (!region || given?.itemSize !== size || region.byteLength !== size) return undefined;
  const fits = parameter.layout
    ? given.form !== 'scalar' && fitsStruct(parameter, given)
    : layout
      ? layout.key === given.key || layout.name === vectorOfComplex[given.name]
      : !isBigEndian(given) && (type === 'unknown' || given.form !== 'scalar');
  if (!fits) return undefined;
  const { host } = region.source;
  // A copy from Node's pool is several times quicker than one with an ArrayBuffer of its own.
  return host ? Buffer.from(bytesInArray(host, region.byteOffset, size)) : readElement(region);
}

function writeSpan(data: DataView, slot: Slot, value: unknown, scope: Scope): void {
  const region = regionOf(value);
  if (!region?.device) {
    // Like any struct, it can be given as the bytes of one.
    const bytes = bytesOfView(slot, region);
    if (!bytes) throw notPointerError(slot, value, 'device memory');
    return writeBytes(data, slot, bytes);
  }
  const pointer = slot.data as Slot;
  checkMemory(pointer, region, value, slot.parameter.span?.policy !== 'span');
  writeShape(data, slot, region, value);
  access(scope, pointer, region);
  // Memory that is ready on any stream is still at its first address, which needs no bigint.
  if (!region.device.readyOn) return data.setBigUint64(pointer.offset, region.address, true);
  data.setInt32(pointer.offset, region.addressLow, true);
  data.setInt32(pointer.offset + 4, region.addressHigh, true);
}

/** The bytes of a struct or a vector: from its fields, or from a host view of one element. */
function encodeObject(slot: Slot, value: unknown): Uint8Array {
  const { type, size } = slot.parameter;
  const layout = layoutOf(slot.parameter);
  const region = regionOf(value);
  if (!region && layout) return encodeValue(layout, value, slot.what);
  if (!region && type === 'unknown') throw unknownTypeError(slot, value);

  const bytes = bytesOfView(slot, region);
  if (bytes) return bytes;
  const expected = `a host view of one ${layout?.name ?? `struct(${size} bytes)`}`;
  const advice = region
    ? fieldAdvice(slot.parameter, region.type)
    : 'To pass an object, give its layout: getKernel(name, [struct({ … }), …])';
  throw wrongType(slot.what, expected, value, advice);
}

/**
 * Replaces each struct and vector in `args` with its bytes. Reading them can run getters, which
 * could close an array or launch another kernel, so this comes before anything is written.
 */
function encodeObjects({ slots }: Plan, args: unknown[]): void {
  slots.forEach((slot, i) => {
    if (!takesObject(slot) || kernelHandles.has(args[i] as object)) return;
    args[i] = encodeObject(slot, args[i]);
  });
}

/** The part of checking arguments that can run user code. It changes `args`. */
export function readArguments(plan: Plan, args: unknown[]): void {
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);
}

function takesHandle({ parameter }: Slot, { passedAs, bytes }: HandleDetails): boolean {
  const { type, size, targetSize } = parameter;
  if (size !== bytes.length) return false;
  if (type === 'unknown') return true;
  if (passedAs === 'struct') return type === 'struct';
  if (type === 'integer64') return true;
  return passedAs === 'integer' ? type === 'uint64' : type === 'struct*' && !targetSize;
}

function writeBytes(data: DataView, slot: Slot, bytes: Uint8Array): void {
  new Uint8Array(data.buffer, data.byteOffset).set(bytes, slot.offset);
}

export function writeArgument(data: DataView, slot: Slot, value: unknown, scope: Scope): void {
  const handle = typeof value === 'object' && kernelHandles.get(value as object);
  if (handle) {
    if (!takesHandle(slot, handle)) {
      throw refuse('ERR_INVALID_ARG_TYPE', slot, 'be a value of that type', value);
    }
    if (handle.expected) throw invalidState(`${slot.what} must be ${handle.expected}`);
    scope.use(handle.resource, slot.what);
    writeBytes(data, slot, handle.bytes);
  } else if (slot.scalar && (!slot.pointer || typeof value !== 'object')) {
    if (!tryWriteScalar(data, slot.offset, slot.scalar, value)) {
      throw scalarError(slot.what, slot.scalar, value);
    }
  } else if (slot.pointer) {
    writePointer(data, slot, value, scope);
  } else if (slot.data) {
    writeSpan(data, slot, value, scope);
  } else {
    writeBytes(data, slot, value as Uint8Array);
  }
}
