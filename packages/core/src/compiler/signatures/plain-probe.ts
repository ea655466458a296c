/*
 * A shorter probe for kernels that take only numbers and pointers to numbers: the kernel's type is
 * itself the template argument, and is read from the demangled symbol. It spares NVRTC the traits of
 * probe.ts, which add 3 ms, or 8%, to the compile of a small kernel.
 */
import { demangle } from '@cuda-ts/bindings/support';
import { findElementType } from '../../views/dtype.js';
import type { Parameter, StoredType } from '../parameter.js';
import { wordsOf } from '../tokenizer.js';
import { builtinType, type DataModel, dataModelParameter } from './builtin-types.js';
import type { Guesses } from './guess.js';
import { kindOf, type Probe, toParameter } from './probe.js';

const plainWord =
  /^(?:const|volatile|__restrict(?:__)?|void|bool|(?:un)?signed|char|short|int|long|float|double|(?:size|ptrdiff|u?int(?:\d+|ptr))_t|\d\w*|true|false)$/;
/** The demangler refuses a symbol of more than about a thousand characters. */
const maxParameters = 200;

/** Whether the text suggests that this probe will do for `kernel`. A wrong yes costs a second compile. */
export function seemsPlain(kernel: string, { declarations }: Guesses): boolean {
  const [, name = '', templateArguments = ''] =
    /^&?(?:::)?([\w:]+)\s*(?:<(.*)>)?$/.exec(kernel) ?? [];
  // A default template argument could be any type, so a declaration with `=` does not match.
  const match = /^([^=]*?)__global__[^=]*\(([\w\s*,]*)\)\s*$/.exec(declarations.get(name) ?? '');
  if (!match) return false;
  const [templateWords, parameters] = [wordsOf(match[1] ?? ''), (match[2] ?? '').split(',')];
  // The last of several words is the parameter's name.
  const typeWords = parameters
    .map(wordsOf)
    .flatMap((words) => (words.length > 1 ? words.slice(0, -1) : words))
    .filter((word) => !templateWords.includes(word));
  return (
    parameters.length <= maxParameters &&
    [...typeWords, ...wordsOf(templateArguments)].every((word) => plainWord.test(word))
  );
}

/** Reads a demangled type, such as `float const* restrict*`. */
function decodeParameter(type: string, model: DataModel): Parameter | undefined {
  const [name = '', ...pointers] = type.replaceAll(/ (const|volatile|restrict)\b/g, '').split('*');
  const kind = kindOf(name, pointers.length, model);
  if (!kind || pointers.some(Boolean)) return undefined;
  const size = findElementType(kind)?.itemSize ?? 1;
  const isConst = /^[^*]* const\b/.test(type);
  return toParameter({ kind, depth: pointers.length, isConst, size, alignment: size });
}

/** Reads the symbol of this probe's expression for a variable's address, if it holds numbers or pointers to them. */
export function decodeVariable(symbol: string): StoredType | undefined {
  const pattern = /^void __cts_type<([\w *]+?)(?:\*| \(\*\) ((?:\[\d+\])+)), (\d+)>\(\)$/;
  const [, element = '', extents = '', model] = pattern.exec(demangle(symbol) ?? '') ?? [];
  const levels = element.split('*');
  const name = levels[0]?.replaceAll(/ (const|volatile)\b/g, '') ?? '';
  const dtype = name === 'void' ? '|V1' : builtinType(name, Number(model));
  if (!dtype) return undefined;
  let type: StoredType = name === 'char' ? { eitherSign: dtype } : dtype;
  for (const level of levels.slice(0, -1))
    type = { target: type, isConst: /\bconst\b/.test(level) };
  for (const length of extents.match(/\d+/g)?.reverse() ?? []) {
    type = { element: type, length: Number(length) };
  }
  return type;
}

export const plainProbe: Probe = {
  declarations: () => `template <class, ${dataModelParameter}> __global__ void __cts_type();`,
  expression: (kernel) => `&__cts_type<decltype(${kernel})>`,
  decode(symbol) {
    const pattern = /^void __cts_type<void (?:\(\*\))?\(([^()*][^()]*)\).*, (\d+)>\(\)$/;
    const [, list, model] = pattern.exec(demangle(symbol) ?? '') ?? [];
    const parameters = list?.split(', ').map((type) => decodeParameter(type, Number(model)));
    return parameters?.every((each) => each !== undefined) ? parameters : undefined;
  },
};
