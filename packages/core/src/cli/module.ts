// A module that holds compiled code. The same text is valid as TypeScript and as JavaScript.
import type { Kernel } from '../compiler/kernel.js';
import { ObjectCode } from '../compiler/object-code.js';
import type { CodeParts } from '../compiler/parts.js';
import { serializeParts } from '../compiler/serialized.js';

/** An install from a git URL has core inside the package `cuda-ts`, out of a program's reach. */
const coreSpecifier = import.meta.url.includes('/node_modules/cuda-ts/node_modules/')
  ? 'cuda-ts'
  : '@cuda-ts/core';

/** A string literal, or text that is safe in a comment once its quotes are off. */
function quote(text: string): string {
  const escape = (each: string): string => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replaceAll(/['\\]|[^ -~]|(?<=\*)\//g, escape)}'`;
}

/** `ns::scale<float>` becomes `ns_scale_float`. */
function identifierOf(name: string): string {
  const words = name.match(/[\p{ID_Continue}$]+/gu) ?? [];
  return words.join('_');
}

/** A kernel whose name is an identifier keeps it. The others get a number if theirs is taken. */
function exportNames(kernelNames: readonly string[]): Map<string, string> {
  // A module that exports `then` cannot be awaited, so import() would fail.
  const taken = new Set(['default', 'then']);
  const isPlain = (name: string): number => Number(identifierOf(name) === name);
  const names = new Map<string, string>();
  for (const name of kernelNames.toSorted((a, b) => isPlain(b) - isPlain(a))) {
    let candidate = identifierOf(name);
    for (let n = 2; taken.has(candidate); n++) candidate = `${identifierOf(name)}_${n}`;
    taken.add(candidate);
    names.set(name, candidate);
  }
  return names;
}

function declare(kernel: Kernel, local: string, exported: string): string {
  const signature = kernel.parameters?.map(({ type }) => quote(type)).join(', ');
  const given = [quote(kernel.symbol), ...(signature === undefined ? [] : [`[${signature}]`])];
  return `
/** \`${quote(kernel.toString()).slice(1, -1)}\` */
const ${local} = code.getKernel(${given.join(', ')});
export { ${local} as ${exported} };
`;
}

export function moduleText(parts: CodeParts, archs: readonly string[]): string {
  const code = new ObjectCode(parts);
  const exported = exportNames(code.kernelNames);
  // A kernel may be called `function`, which can be exported and not declared.
  const kernels = code.kernelNames.map((name, i) =>
    declare(code.getKernel(name), `kernel${i + 1}`, exported.get(name) ?? ''),
  );
  return `// Written by \`cuda-ts compile\` from ${quote(parts.name)} for ${archs.join(', ')}. Do not edit it.
/* eslint-disable */
import { ObjectCode } from '${coreSpecifier}';

const code = ObjectCode.deserialize(
  '${Buffer.from(serializeParts(parts)).toString('base64')}',
);
export default code;
${kernels.join('')}`;
}
