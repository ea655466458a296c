// Finds the headers that a text may include, with no preprocessor: every branch counts.

export interface Directive {
  readonly name: string;
  readonly isQuoted: boolean;
  /** `#include_next` may take any file of that name but the first. */
  readonly isNext: boolean;
  /** Where the name stands with its delimiters, if this is a plain `#include` line. */
  readonly span?: readonly [number, number];
}

export interface Directives {
  readonly literal: readonly Directive[];
  /** What follows each `#include` that leaves the name to a macro. */
  readonly computed: readonly string[];
}

// Written so that no text can be matched in two ways, nor needs a step for each character.
const blockComment = String.raw`/\*[^*]*\*+(?:[^/*][^*]*\*+)*/`;
const gap = String.raw`(?:[ \t]|\\\n|${blockComment})*`;
const hash = String.raw`(?:#|%:)${gap}`;
const keyword = String.raw`(?:${hash}include|__has_include)(?<next>_next)?\b${gap}(?:\(${gap})?`;
const literals = new RegExp(String.raw`${keyword}(?<name>"[^"\n]+"|<[^>\n]+>)`, 'g');
const computedNames = new RegExp(String.raw`${keyword}(?<text>[A-Za-z_].*)`, 'g');
const definitions = new RegExp(String.raw`${hash}define\b${gap}(\w+)(.*)`, 'g');
const endOfOperand = String.raw`\s*(?:$|\)|/[/*])`;

function toDirective(delimited: string, isNext = false): Directive {
  return { name: delimited.slice(1, -1), isQuoted: delimited.startsWith('"'), isNext };
}

/** False only if the text can name no header. */
export function mayInclude(text: string): boolean {
  return text.includes('include');
}

export function readDirectives(text: string): Directives {
  const literal = Array.from(text.matchAll(literals), ({ 0: whole, index, groups = {} }) => {
    const { name = '', next } = groups;
    const end = index + whole.length;
    const isPlain =
      !next && /(^|\n)[ \t]*[#%]$/.test(text.slice(Math.max(0, index - 80), index + 1));
    const span = isPlain && { span: [end - name.length, end] as const };
    return { ...toDirective(name, next !== undefined), ...span };
  });
  const computed = Array.from(text.matchAll(computedNames), ({ groups }) => groups?.text ?? '');
  return { literal, computed };
}

/** The bodies of every definition, by name. */
export type Macros = ReadonlyMap<string, readonly string[]>;

export function readMacros(texts: readonly string[]): Macros {
  const macros = new Map<string, string[]>();
  for (const [, name = '', body = ''] of texts.flatMap((text) => [...text.matchAll(definitions)])) {
    macros.set(name, [...(macros.get(name) ?? []), body]);
  }
  return macros;
}

/** Every header that an operand may name, or undefined if only a preprocessor could tell. */
export function expandComputed(operand: string, macros: Macros): Directive[] | undefined {
  const isMacro = (word: string): boolean => macros.has(word) || /^__\w+__$/.test(word);
  const [first = ''] = operand.split(/\W/, 1);
  // It is then prose in a comment, or in a branch that is not taken.
  if (!isMacro(first)) return [];
  if (!macros.has(first) || !new RegExp(`^\\w+${endOfOperand}`).test(operand)) return undefined;

  const headerName = new RegExp(`^\\s*("[^"]+"|<[^>]+>)${endOfOperand}`);
  const names = (macros.get(first) ?? []).map((body) => headerName.exec(body)?.[1] ?? '');
  // Between angle brackets, the words are expanded too.
  const isPlain = (name: string): boolean =>
    name.startsWith('"') || (name !== '' && !/\s/.test(name) && !name.split(/\W/).some(isMacro));
  return names.every(isPlain) ? names.map((name) => toDirective(name)) : undefined;
}

/** The directives that come before any code, which are what a precompiled header holds. */
export function leadingDirectives(source: string): string {
  const notCode = /\s+|\/\/.*|\/\*[^]*?\*\/|#(?:[^\n\\/]+|\\\n|\/\*[^]*?\*\/|.)*/y;
  let end = 0;
  while (notCode.test(source)) end = notCode.lastIndex;
  return source.slice(0, end);
}
