// A module that holds compiled code, and exports its kernels and structs with static types.
import type { Kernel } from '../compiler/kernel.js';
import { normalizeName } from '../compiler/names.js';
import { ObjectCode } from '../compiler/object-code.js';
import type { KernelParameter } from '../compiler/parameter.js';
import type { CodeParts } from '../compiler/parts.js';
import { serializeParts } from '../compiler/serialized.js';
import { structsNamed } from '../compiler/type-table.js';
import type { DType, ElementType, StructType } from '../views/dtype.js';

export type Language = 'ts' | 'js';

/** An install from a git URL has core inside the package `cuda-ts`, out of a program's reach. */
const coreSpecifier = import.meta.url.includes('/node_modules/cuda-ts/node_modules/')
  ? 'cuda-ts'
  : '@cuda-ts/core';
const fromCore = `import('${coreSpecifier}')`;

/** A string literal, or text that is safe in a comment once its quotes are off. */
export function quote(text: string): string {
  const escape = (each: string): string => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replaceAll(/['\\]|[^ -~]|(?<=\*)\//g, escape)}'`;
}

/** `ns::scale<float>` becomes `ns_scale_float`. */
function identifierOf(name: string): string {
  const words = name.match(/[\p{ID_Continue}$]+/gu) ?? [];
  return words.join('_');
}

/** A name that is an identifier is kept. The others get a number if theirs is taken. */
function exportNames(all: readonly string[], taken: Set<string>): Map<string, string> {
  const isPlain = (name: string): number => Number(identifierOf(name) === name);
  const names = new Map<string, string>();
  for (const name of all.toSorted((a, b) => isPlain(b) - isPlain(a))) {
    let candidate = identifierOf(name);
    for (let n = 2; taken.has(candidate); n++) candidate = `${identifierOf(name)}_${n}`;
    taken.add(candidate);
    names.set(name, candidate);
  }
  return names;
}

/** The constant that holds each struct. */
type Locals = ReadonlyMap<DType, string>;

function membersType({ members }: StructType, locals: Locals): string {
  const fields = Object.entries(members).map(
    ([name, each]) => `${quote(name)}: ${typeOf(each, locals)}`,
  );
  return `{ ${fields.join('; ')} }`;
}

/** The TypeScript type of a dtype. */
function typeOf(dtype: DType, locals: Locals): string {
  if (typeof dtype === 'string') return quote(dtype);
  if (locals.has(dtype)) return `${fromCore}.StructType<(typeof ${locals.get(dtype)})['members']>`;
  if (dtype.kind === 'struct') return `${fromCore}.StructType<${membersType(dtype, locals)}>`;
  if (dtype.kind === 'array') return `${fromCore}.ArrayType<${typeOf(dtype.element, locals)}>`;
  // Unnamed structs behind pointers could make the text huge, and a pointer's value is an address anyway.
  const isShort = typeof dtype.target === 'string' || locals.has(dtype.target);
  return `${fromCore}.PointerType${isShort ? `<${typeOf(dtype.target, locals)}>` : ''}`;
}

export function declareStruct(
  name: string,
  dtype: StructType,
  locals: Locals,
  language: Language,
): string {
  const local = locals.get(dtype) as string;
  const type = `${fromCore}.DeclaredStruct<${membersType(dtype, locals)}>`;
  const value = `code.getType(${quote(name)})`;
  if (language === 'js') return `\n/** @type {${type}} */\nconst ${local} = ${value};\n`;
  return `\nconst ${local}: ${type} = ${value};\ntype ${local} = ${fromCore}.ValueOf<typeof ${local}>;\n`;
}

/** One entry of a kernel's signature, as an expression. */
function entryOf({ type, dtype }: KernelParameter, locals: Locals): string {
  if (type === 'struct' && typeof dtype === 'string') return quote(dtype);
  const local = dtype && locals.get(dtype);
  if (local && type === 'struct') return local;
  if (local && type === 'struct*') return `pointer(${local})`;
  return local && type === 'const struct*' ? `pointer(${local}, { const: true })` : quote(type);
}

function declareKernel(kernel: Kernel, local: string, exported: string, locals: Locals): string {
  const signature = kernel.parameters?.map((each) => entryOf(each, locals)).join(', ');
  const given = [quote(kernel.symbol), ...(signature === undefined ? [] : [`[${signature}]`])];
  return `
/** \`${quote(kernel.toString()).slice(1, -1)}\` */
const ${local} = code.getKernel(${given.join(', ')});
export { ${local} as ${exported} };
`;
}

/** A signature does not spell it out, so that its parameter goes on taking a `TensorMap`. */
export function isTensorMap(type: ElementType | undefined): boolean {
  return type?.label === 'CUtensorMap_st';
}

/** By name. */
function structsOf({ types }: CodeParts): Map<string, StructType> {
  const names = new Map(types?.names.map(([name]) => [normalizeName(name), name]));
  const structs = [...names.values()].sort().flatMap((name) => {
    const [only, another] = structsNamed(types, name);
    const isExported = only && !another && !isTensorMap(only);
    return isExported ? [[name, only.dtype as StructType] as const] : [];
  });
  return new Map(structs);
}

export function heading(
  file: string,
  archs: readonly string[],
  imports: readonly string[],
): string {
  return `// Written by \`cuda-ts compile\` from ${quote(file)} for ${archs.join(', ')}. Do not edit it.
/* eslint-disable */
import { ${imports.join(', ')} } from '${coreSpecifier}';
`;
}

export function declareCode(local: string, parts: CodeParts): string {
  return `
const ${local} = ObjectCode.deserialize(
  '${Buffer.from(serializeParts(parts)).toString('base64')}',
);
`;
}

export function moduleText(parts: CodeParts, archs: readonly string[], language: Language): string {
  const code = new ObjectCode(parts);
  const structs = structsOf(parts);
  // A module that exports `then` cannot be awaited, so import() would fail.
  const taken = new Set(['default', 'then']);
  const kernelNames = exportNames(code.kernelNames, taken);
  const structNames = exportNames([...structs.keys()], taken);
  // A kernel or a struct may be called `function`, which can be exported and not declared.
  const locals = new Map(
    [...new Set(structs.values())].map((dtype, i) => [dtype, `struct${i + 1}`]),
  );
  const declared = new Set<StructType>();
  let text = '';
  for (const [name, dtype] of structs) {
    if (!declared.has(dtype)) text += declareStruct(name, dtype, locals, language);
    declared.add(dtype);
    text += `export { ${locals.get(dtype)} as ${structNames.get(name)} };\n`;
  }
  code.kernelNames.forEach((name, i) => {
    text += declareKernel(
      code.getKernel(name),
      `kernel${i + 1}`,
      kernelNames.get(name) ?? '',
      locals,
    );
  });
  const imports = ['ObjectCode', ...(text.includes('pointer(struct') ? ['pointer'] : [])];
  const head = heading(parts.name, archs, imports) + declareCode('code', parts);
  return `${head}export default code;\n${text}`;
}
