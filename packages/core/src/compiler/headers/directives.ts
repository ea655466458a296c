// Finds the headers that a text may include, with no preprocessor: every branch of an `#if` counts.
import { type Token, tokenize } from '../tokenizer.js';

/** A header that is named by `#include`, by `__has_include` or by a flag. */
export interface Include {
  readonly name: string;
  readonly isQuoted: boolean;
  /** `#include_next` may take any file of that name but the first. */
  readonly isNext: boolean;
  /** Set if it is a plain `#include`, which can be rewritten. */
  readonly directive?: Token | undefined;
}

export interface Includes {
  readonly includes: readonly Include[];
  /** The operand of each `#include` that leaves the name to a macro. */
  readonly computed: readonly string[];
}

/** The bodies of all the definitions of each macro. */
export type Macros = ReadonlyMap<string, readonly string[]>;

const inclusion =
  /(?:^(?:#|%:)\s*|(__has_))include(_next)?\b[\s(]*("[^"]+"|<[^<>]+>|[A-Za-z_][^)]*\)?)/g;
const definition = /^(?:#|%:)\s*define\s+(\w+)(.*)/s;

function directivesOf(text: string): Token[] {
  const directives: Token[] = [];
  for (const token of tokenize(text)) if (token.kind === 'directive') directives.push(token);
  return directives;
}

function toInclude(delimited: string, isNext = false, directive?: Token): Include {
  return { name: delimited.slice(1, -1), isQuoted: delimited.startsWith('"'), isNext, directive };
}

/** A quick test, which is false only if the text names no header. A continuation can split a word. */
export function mayInclude(text: string): boolean {
  return /include|[includ]\\\r?\n/.test(text);
}

export function readIncludes(text: string): Includes {
  const [includes, computed]: [Include[], string[]] = [[], []];
  for (const directive of mayInclude(text) ? directivesOf(text) : []) {
    if (!directive.text.includes('include')) continue;
    for (const [, has, next, operand = ''] of directive.text.matchAll(inclusion)) {
      if (/^\w/.test(operand)) computed.push(operand);
      else includes.push(toInclude(operand, Boolean(next), has || next ? undefined : directive));
    }
  }
  return { includes, computed };
}

export function readMacros(texts: readonly string[]): Macros {
  const macros = new Map<string, string[]>();
  for (const { text } of texts.flatMap(directivesOf)) {
    const [, name, body = ''] = definition.exec(text) ?? [];
    if (name) macros.set(name, [...(macros.get(name) ?? []), body.trim()]);
  }
  return macros;
}

/** Every header that a computed `#include` may name, or undefined if only a preprocessor could tell. */
export function expandComputed(operand: string, macros: Macros): Include[] | undefined {
  const isMacro = (word: string): boolean => macros.has(word) || /^__\w+__$/.test(word);
  const [first = ''] = operand.split(/\W/, 1);
  // Without such a macro, the directive compiles only in a branch that is not taken.
  if (!isMacro(first)) return [];
  const bodies = /^\w+\s*\)?$/.test(operand) ? macros.get(first) : undefined;
  // Between angle brackets, macros are expanded too.
  const isHeaderName = (body: string): boolean =>
    /^"[^"]+"$/.test(body) || (/^<[^>\s]+>$/.test(body) && !body.split(/\W/).some(isMacro));
  return bodies?.every(isHeaderName) ? bodies.map((body) => toInclude(body)) : undefined;
}

/** The text before the first code, which is the part that a precompiled header holds. */
export function leadingDirectives(source: string): string {
  for (const { kind, start } of tokenize(source)) {
    if (kind === 'code') return source.slice(0, start);
  }
  return source;
}
