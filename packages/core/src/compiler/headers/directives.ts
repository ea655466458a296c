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

const gap = String.raw`(?:[ \t]|\\\r?\n|/\*[^\n]*?\*/)*`;
const keyword = String.raw`(?:#${gap}include|__has_include)(?<next>_next)?(?:${gap}\()?${gap}`;
const literals = new RegExp(String.raw`${keyword}(?<name>"[^"\n]+"|<[^>\n]+>)`, 'g');
// Prose in a comment, such as "# include the rest", has more words.
const computedNames = new RegExp(
  String.raw`(?:^[ \t]*#${gap}include(?:_next)?\b|__has_include(?:_next)?${gap}\()${gap}` +
    String.raw`(?<text>[A-Za-z_]\w*(?:${gap}\(.*)?)${gap}(?:$|//|/\*|\))`,
  'gm',
);
const definitions = new RegExp(String.raw`#${gap}define\b${gap}(\w+)(.*)`, 'g');

function toDirective(delimited: string, isNext = false): Directive {
  return { name: delimited.slice(1, -1), isQuoted: delimited.startsWith('"'), isNext };
}

export function readDirectives(text: string): Directives {
  const literal = Array.from(text.matchAll(literals), ({ 0: whole, index, groups = {} }) => {
    const { name = '', next } = groups;
    const end = index + whole.length;
    const isPlain = !next && /(^|\n)[ \t]*#$/.test(text.slice(Math.max(0, index - 80), index + 1));
    const span = isPlain && { span: [end - name.length, end] as const };
    return { ...toDirective(name, next !== undefined), ...span };
  });
  const computed = Array.from(text.matchAll(computedNames), ({ groups }) => groups?.text ?? '');
  return { literal, computed };
}

/** Every header that a macro may name, or undefined if only a preprocessor could tell. */
export function expandComputed(macro: string, texts: readonly string[]): Directive[] | undefined {
  const bodies = texts
    .flatMap((text) => [...text.matchAll(definitions)])
    .filter(([, name]) => name === macro)
    .map(([, , body = '']) => /^\s*("[^"]+"|<[^>]+>)\s*(?:$|\/[/*])/.exec(body)?.[1]);
  if (!/^\w+$/.test(macro) || bodies.includes(undefined)) return undefined;
  return bodies.map((body = '') => toDirective(body));
}

/** The directives that come before any code, which are what a precompiled header holds. */
export function leadingDirectives(source: string): string {
  const notCode = /\s+|\/\/.*|\/\*[^]*?\*\/|#(?:\\\n|\/\*[^]*?\*\/|.)*/y;
  let end = 0;
  while (notCode.test(source)) end = notCode.lastIndex;
  return source.slice(0, end);
}
