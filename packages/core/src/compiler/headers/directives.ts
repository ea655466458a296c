// Finds the headers that a text may include in any branch of an `#if`, with no preprocessor.
import { type Token, tokenize } from '../tokenizer.js';
import { HostBranches } from './host-branches.js';
import { compilerMacro } from './search.js';

/** A header that is named by `#include`, by `__has_include` or by a flag. */
export interface Include {
  readonly name: string;
  readonly isQuoted: boolean;
  /** `#include_next` may take any file of that name but the first. */
  readonly isNext: boolean;
  /** Set if it is a plain `#include`, which can be rewritten. */
  readonly directive?: Token | undefined;
  /** It lies in a branch that NVRTC does not take, unless its own macros are undefined. */
  readonly isForHost?: boolean;
}

export interface Directives {
  readonly includes: readonly Include[];
  /** The operand of each `#include` that leaves the name to a macro. */
  readonly computed: readonly string[];
  readonly definitions: readonly { readonly name: string; readonly body: string }[];
  readonly undefinesCompilerMacro: boolean;
}

/** The bodies of all the definitions of each macro. */
export type Macros = ReadonlyMap<string, ReadonlySet<string>>;

const inclusion =
  /(?:^(?:#|%:)\s*|(__has_))include(_next)?\b[\s(]*("[^"]+"|<[^<>]+>|[A-Za-z_][^)]*\)?)/g;
/** A library's macro for `__has_include`, such as `_CCCL_HAS_INCLUDE(<x>)`. */
const wrappedTest = /HAS_INCLUDE\s*\(\s*("[^"]+"|<[^<>]+>)/g;
const definition = /^(?:#|%:)\s*define\s+(\w+)(.*)/s;

function toInclude(
  delimited: string,
  isNext = false,
  directive?: Token,
  isForHost = false,
): Include {
  const [name, isQuoted] = [delimited.slice(1, -1), delimited.startsWith('"')];
  return { name, isQuoted, isNext, directive, isForHost };
}

/**
 * Each directive, and each line that starts with `#include` inside a comment or a raw string. NVRTC
 * splits the text under `#if 0` by looser rules, so such a line may be a directive after all.
 */
function* possibleDirectives(text: string): Generator<{ line: string; token?: Token }> {
  const starts = new Set<number>();
  for (const token of tokenize(text)) {
    if (token.kind !== 'directive') continue;
    starts.add(token.start);
    yield { line: token.text, token };
  }
  for (const { 0: line, index } of text.matchAll(/#(?<=^[ \t]*#)[ \t]*include.*/gm)) {
    if (!starts.has(index)) yield { line };
  }
}

export function readDirectives(text: string): Directives {
  const includes: Include[] = [];
  const computed: string[] = [];
  const definitions: { name: string; body: string }[] = [];
  const branches = new HostBranches();
  let undefinesCompilerMacro = false;
  for (const { line, token } of possibleDirectives(text)) {
    branches.add(line);
    undefinesCompilerMacro ||= line.includes('undef') && compilerMacro.test(line);
    const [, name, body = ''] = definition.exec(line) ?? [];
    if (name) definitions.push({ name, body: body.trim() });
    for (const [, operand = ''] of line.matchAll(wrappedTest)) includes.push(toInclude(operand));
    if (!line.includes('include')) continue;
    for (const [, has, next, operand = ''] of line.matchAll(inclusion)) {
      if (/^\w/.test(operand)) computed.push(operand);
      else if (has || next) includes.push(toInclude(operand, Boolean(next)));
      else includes.push(toInclude(operand, false, token, branches.isInside));
    }
  }
  return { includes, computed, definitions, undefinesCompilerMacro };
}

export function macrosOf(files: readonly Directives[]): Macros {
  const macros = new Map<string, Set<string>>();
  for (const { name, body } of files.flatMap(({ definitions }) => definitions)) {
    macros.set(name, (macros.get(name) ?? new Set<string>()).add(body));
  }
  return macros;
}

/** Every header that a computed `#include` may name, or undefined if only a preprocessor could tell. */
export function expandComputed(operand: string, macros: Macros): Include[] | undefined {
  const isMacro = (word: string): boolean => macros.has(word) || /^__\w+__$/.test(word);
  const [first = ''] = operand.split(/\W/, 1);
  // Without such a macro, the directive compiles only in a branch that is not taken.
  if (!isMacro(first)) return [];
  if (!macros.has(first) || !/^\w+\s*\)?$/.test(operand)) return undefined;
  const bodies = [...(macros.get(first) ?? [])];
  // Between angle brackets, macros are expanded too.
  const isHeaderName = (body: string): boolean =>
    /^"[^"]+"$/.test(body) || (/^<[^>\s]+>$/.test(body) && !body.split(/\W/).some(isMacro));
  return bodies.every(isHeaderName) ? bodies.map((body) => toInclude(body)) : undefined;
}

/**
 * The headers that a computed `#include` may name through the toolkit's macros. Thrust builds paths
 * from nested ones, as in `<__THRUST_DEVICE_SYSTEM_ROOT/detail/execution_policy.h>`. Where it uses a
 * macro with a parameter, it also lists the possible headers under `#if 0`, which the scan follows.
 */
export function expandInToolkit(text: string, macros: Macros, depth = 4): Include[] {
  // Lowercase words are parts of the path, even if the source later makes a macro of one.
  const macro = text.match(/\b[A-Z_]\w*/g)?.find((word) => macros.has(word));
  if (!macro || depth === 0) return /^(<.+>|".+")$/.test(text) ? [toInclude(text)] : [];
  return [...(macros.get(macro) ?? [])].flatMap((body) =>
    expandInToolkit(text.replace(macro, body), macros, depth - 1),
  );
}

/** The text before the first code, which is the part that a precompiled header holds. */
export function leadingDirectives(source: string): string {
  for (const { kind, start } of tokenize(source)) {
    if (kind === 'code') return source.slice(0, start);
  }
  return source;
}
