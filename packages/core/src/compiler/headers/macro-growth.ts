// Macros can make a source deeper than the limits of nesting.ts, and only a preprocessor could tell
// for sure. A program whose macros may add that much is compiled in a child process.
import { wordsOf } from '../tokenizer.js';
import type { Macros } from './directives.js';

/** Of the operators that macros add to a whole program. */
const maxFromMacros = 100_000;
const maxMacroChain = 200;

/** An upper estimate of what a text becomes. */
interface Expansion {
  /** The operators in it that come from macros. */
  readonly added: number;
  /** Those that are its own. */
  readonly own: number;
  /** How often it repeats a macro's arguments. */
  readonly copies: number;
}

/** Past the parentheses that follow `start`, if any do. */
function endOfArguments(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '(') depth++;
    else if (depth === 0 && character > ' ') return start;
    else if (character === ')' && --depth === 0) return at + 1;
  }
  return text.length;
}

/** Adds up what macros add to the texts of one program. */
export class MacroGrowth {
  readonly #expansions = new Map<string, Expansion | undefined>();
  /** Words that start as some macro does. */
  readonly #possibleNames: RegExp;
  #added = 0;

  constructor(private readonly macros: Macros) {
    const initials = new Set(Array.from(macros.keys(), (name) => name[0]));
    this.#possibleNames = new RegExp(String.raw`\b[${[...initials].join('')}]\w*`, 'g');
  }

  get isTooMuch(): boolean {
    return !(this.#added <= maxFromMacros);
  }

  add(text: string): void {
    const words = this.#possibleNames;
    words.lastIndex = 0;
    for (let match; (match = words.exec(text));) {
      const macro = this.#macro(match[0], 0);
      if (macro && macro.copies > 1) {
        words.lastIndex = endOfArguments(text, words.lastIndex);
        this.#added += this.#expand(text.slice(match.index, words.lastIndex), new Set(), 0).added;
      } else if (macro) {
        this.#added += macro.added + macro.own;
      }
    }
  }

  #expand(text: string, parameters: ReadonlySet<string>, depth: number): Expansion {
    const outerFactors: number[] = [];
    let [added, own, copies, factor, next] = [0, 0, 0, 1, 1];
    for (const { 0: part, 1: word } of text.matchAll(/\b(?:if|do)\b|\b([A-Za-z_]\w*)|[^\w\s]/g)) {
      if (part === '(') outerFactors.push(factor);
      factor = part === '(' ? factor * next : part === ')' ? (outerFactors.pop() ?? 1) : factor;
      const macro = word === undefined ? undefined : this.#macro(word, depth);
      if (macro) added += factor * (macro.added + macro.own);
      if (parameters.has(part)) copies += factor;
      if (word === undefined) [own, added] = [own + 1, added + factor - 1];
      next = macro?.copies ?? 1;
    }
    // A macro that ends in the name of another passes its arguments on.
    return { added, own, copies: Math.max(copies, next) };
  }

  #macro(name: string, depth: number): Expansion | undefined {
    const bodies = this.macros.get(name);
    if (!bodies || this.#expansions.has(name)) return this.#expansions.get(name);
    if (depth > maxMacroChain) return { added: Infinity, own: 0, copies: 1 };
    // A macro is not expanded inside itself.
    this.#expansions.set(name, undefined);
    let most = { added: 0, own: 0, copies: 1 };
    for (const body of bodies) {
      const [list = ''] = /^\([\w\s,.]*\)(?=\s*\S)/.exec(body) ?? [];
      const parameters = new Set(['__VA_ARGS__', ...wordsOf(list)]);
      const { added, own, copies } = this.#expand(body.slice(list.length), parameters, depth + 1);
      most = {
        added: Math.max(most.added, added),
        own: Math.max(most.own, own),
        copies: Math.max(most.copies, copies),
      };
    }
    this.#expansions.set(name, most);
    return most;
  }
}
