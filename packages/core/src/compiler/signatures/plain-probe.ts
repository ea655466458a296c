/*
 * The traits of probe.ts add a tenth to the compile of a small kernel. Numbers and pointers to them
 * need none: the kernel's type is itself the template argument, and its demangled name says it all.
 */
import { demangle } from '@cuda-ts/bindings/support';
import type { Parameter } from '../parameter.js';
import { builtinTypes } from './builtin-types.js';
import type { Probe } from './probe.js';

function decodeParameter(text: string): Parameter | undefined {
  const [target = '', ...pointers] = text.split('*');
  const name = target.replaceAll(/ (const|volatile)\b/g, '');
  const isKnown = name === 'void' || Object.hasOwn(builtinTypes, name);
  if (!isKnown || !/^( (const|volatile|restrict))*$/.test(pointers.join(''))) return undefined;
  const [kind, size] = builtinTypes[name] ?? ['void', 0];
  if (pointers.length === 0) {
    return { type: kind === 'char' ? 'int8' : kind, size, alignment: size };
  }
  const isConst = pointers.length === 1 && target.includes(' const');
  const type = `${isConst ? 'const ' : ''}${kind}${'*'.repeat(pointers.length)}`;
  return { type, size: 8, alignment: 8 };
}

export const plainProbe: Probe = {
  declarations: () => 'template <class> __global__ void __cts_type();',
  expression: (kernel) => `&__cts_type<decltype(${kernel})>`,
  decode(lowered) {
    const list = /^void __cts_type<void (?:\(\*\))?\(([^()*][^()]*)\)/.exec(
      demangle(lowered) ?? '',
    )?.[1];
    const parameters = list?.split(', ').map(decodeParameter);
    return parameters?.every((each) => each !== undefined) ? parameters : undefined;
  },
};
