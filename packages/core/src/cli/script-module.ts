// A module that stands in for a script of kernels: it has the same exports, and compiles nothing.
import { inspect } from 'node:util';
import { withoutFolders } from '../compiler/files.js';
import type { Kernel, ParameterType } from '../compiler/kernel.js';
import { ObjectCode } from '../compiler/object-code.js';
import type { KernelParameter } from '../compiler/parameter.js';
import { mergeTypes, tableOf } from '../compiler/type-table.js';
import { pointer } from '../views/composites.js';
import { type DType, findElementType, type StructType } from '../views/dtype.js';
import {
  declareCode,
  declareStruct,
  heading,
  isTensorMap,
  type Language,
  quote,
} from './module.js';

/** An export that can be written out as it is. */
export type Constant =
  Exclude<DType, string> | string | number | bigint | boolean | null | undefined;

export interface Precompiled {
  /** `kernel` is the script's own, and `code` has it for the command's architectures. */
  readonly kernels: readonly { name: string; kernel: Kernel; code: ObjectCode }[];
  readonly constants: readonly (readonly [name: string, value: Constant])[];
}

export function isConstant(value: unknown): value is Constant {
  const isPrimitive = Object(value) !== value && typeof value !== 'symbol';
  return isPrimitive || findElementType(value) !== undefined;
}

/** The entry of a signature that gives this parameter again, with the same names for its fields. */
function entryOf({ type, dtype }: KernelParameter): ParameterType {
  if (!dtype || isTensorMap(findElementType(dtype))) return type as ParameterType;
  if (type === 'struct') return dtype;
  const isPointer = typeof dtype !== 'string' && /^(const )?struct\*$/.test(type);
  return isPointer ? pointer(dtype, { const: type !== 'struct*' }) : (type as ParameterType);
}

/** Writes values as expressions, and notes the structs and the imports that those need. */
class Expressions {
  readonly structs = new Map<StructType, string>();
  readonly imports = new Set(['ObjectCode']);

  of(value: Constant): string {
    if (typeof value === 'string') return quote(value);
    if (typeof value !== 'object' || value === null) return inspect(value);
    if (value.kind === 'struct') {
      if (!this.structs.has(value)) this.structs.set(value, `struct${this.structs.size + 1}`);
      return this.structs.get(value) as string;
    }
    this.imports.add(value.kind);
    if (value.kind === 'array') return `array(${this.of(value.element)}, ${value.length})`;
    return `pointer(${this.of(value.target)}${value.const ? ', { const: true }' : ''})`;
  }
}

function exportAs(local: string, name: string): string {
  const isIdentifier = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name);
  return `export { ${local} as ${isIdentifier ? name : quote(name)} };\n`;
}

export function scriptModuleText(
  file: string,
  { kernels, constants }: Precompiled,
  archs: readonly string[],
  language: Language,
): string {
  const expressions = new Expressions();
  const codes = [...new Set(kernels.map(({ code }) => code))];
  const localOf = (code: ObjectCode): string => `code${codes.indexOf(code) || ''}`;
  const values = constants.map(([name, value], i) => {
    const text = expressions.of(value);
    // By its own name, a struct is exported as a type too.
    if (expressions.structs.has(value as StructType)) return exportAs(text, name);
    return `const value${i + 1} = ${text};\n${exportAs(`value${i + 1}`, name)}`;
  });
  const declarations = kernels.map(({ name, kernel, code }, i) => {
    const signature = (kernel.parameters ?? []).map(entryOf);
    // This throws now if the written module would. A symbol can differ from one compile to the next.
    const { symbol } = code.getKernel(kernel.name, signature);
    const entries = signature.map((entry) => expressions.of(entry)).join(', ');
    return `
/** \`${quote(kernel.toString()).slice(1, -1)}\` */
const kernel${i + 1} = ${localOf(code)}.getKernel(${quote(symbol)}, [${entries}]);
${exportAs(`kernel${i + 1}`, name)}`;
  });

  // `struct()` cannot give every layout, so the structs are stored with the first code.
  const { structs } = expressions;
  const named = Array.from(structs, ([dtype, local]) => [`cuda_ts::${local}`, dtype] as const);
  const stored = codes.map((code, i) => {
    const parts = withoutFolders(ObjectCode.partsOf('code', code));
    const types = i === 0 ? mergeTypes([parts, { types: tableOf(named) }]) : parts.types;
    return declareCode(localOf(code), { ...parts, types, log: '' });
  });
  return [
    heading(withoutFolders({ name: file, log: '' }).name, archs, [...expressions.imports]),
    ...stored,
    ...named.map(([name, dtype]) => declareStruct(name, dtype, structs, language)),
    ...values,
    ...declarations,
  ].join('');
}
