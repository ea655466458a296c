/*
 * Splits C++ as the preprocessor's first phases do, so that nothing takes a comment or a literal for
 * code. It expands no macro and evaluates no `#if`. It takes linear time: no pattern here repeats a
 * group, which V8 would need stack for.
 */

export interface Token {
  /**
   * `'code'` is all that lies between comments, literals and directives, unless that is blank. A
   * `'literal'` is a string, a character or a header's name. One in a directive is given by itself,
   * and then again as part of the directive.
   */
  readonly kind: 'code' | 'literal' | 'directive';
  /** Without line continuations. In a directive, each comment has become a space. */
  readonly text: string;
  /** Offsets in the source. */
  readonly start: number;
  readonly end: number;
}

const continuation = /\\\r?\n/g;
const commentOrLiteral = String.raw`/[/*]|"(?<=\b(?:u8|[uUL])?R")[^\s()\\]{0,16}\(|["']`;
/** Matched only so that its `'` does not open a character literal. */
const numberWithSeparator = String.raw`\d(?<!\w\d|[\w.]\.\d)[\w.]*'\w[\w.']*`;
/** Follows the opening of a header's name, in which `//` is no comment and `\` no escape. */
const isHeaderName = String.raw`(?<=\b(?:__has_)?include(?:_next)?[ \t(]*[<"])`;

const nextInCode = new RegExp(`${commentOrLiteral}|${numberWithSeparator}|#|%:`, 'g');
const nextInDirective = new RegExp(
  `(<${isHeaderName}[^>\\n]*>?|"${isHeaderName}[^"\\n]*"?)|${commentOrLiteral}|${numberWithSeparator}|\\n`,
  'g',
);

/** Maps offsets in the text without continuations to the source. They must come in rising order. */
function offsetsIn(source: string): (offset: number) => number {
  const continuations = source.matchAll(continuation);
  let next = continuations.next();
  let removed = 0;
  return (offset) => {
    for (; !next.done && next.value.index <= offset + removed; next = continuations.next()) {
      removed += next.value[0].length;
    }
    return offset + removed;
  };
}

function indexOrEnd(text: string, wanted: string, from: number): number {
  const index = text.indexOf(wanted, from);
  return index < 0 ? text.length : index;
}

/** An unclosed literal ends with its line, as an apostrophe in `#error` or under `#if 0` needs. */
function endOfQuoted(text: string, start: number): number {
  let at = start + 1;
  for (; at < text.length && text[at] !== '\n'; at++) {
    if (text[at] === text[start]) return at + 1;
    if (text[at] === '\\' && text[at + 1] !== '\n') at++;
  }
  return Math.min(at, text.length);
}

export function* tokenize(source: string): Generator<Token, void> {
  const text = source.replaceAll(continuation, '');
  const inSource = offsetsIn(source);

  function endOfLiteral({ 0: opening, 1: wholeHeaderName, index }: RegExpExecArray): number {
    if (wholeHeaderName) return index + wholeHeaderName.length;
    if (opening.length === 1) return endOfQuoted(text, index);
    // Continuations do not count inside a raw string, so its end must be whole in the source.
    const closing = `)${opening.slice(1, -1)}"`;
    let at = text.indexOf(closing, index + opening.length);
    while (at >= 0 && !source.startsWith(closing, inSource(at))) at = text.indexOf(closing, at + 1);
    return at < 0 ? text.length : at + closing.length;
  }

  let directive: { text: string; start: number } | undefined;
  let isLineStart = true;
  // The text up to `done` has been given out, and the search goes on from `next`.
  let [done, next] = [0, 0];
  for (;;) {
    const pattern = directive ? nextInDirective : nextInCode;
    pattern.lastIndex = next;
    const match = pattern.exec(text);
    const [found, index] = [match?.[0] ?? '', match?.index ?? text.length];
    next = index + found.length;
    if (/^\d/.test(found)) continue;

    const code = text.slice(done, index);
    const lastLine = code.lastIndexOf('\n') + 1;
    isLineStart = (isLineStart || lastLine > 0) && code.slice(lastLine).trim() === '';
    if (directive) directive.text += code;
    else if (code.trim())
      yield { kind: 'code', text: code, start: inSource(done), end: inSource(index) };
    done = index;

    if (!match || found === '\n') {
      if (directive) {
        const { start } = directive;
        yield { kind: 'directive', text: directive.text.trimEnd(), start, end: inSource(index) };
      }
      if (!match) return;
      directive = undefined;
    } else if (found === '#' || found === '%:') {
      if (isLineStart) directive = { text: '', start: inSource(index) };
    } else if (found === '//' || found === '/*') {
      done = next =
        found === '//' ? indexOrEnd(text, '\n', next) : indexOrEnd(text, '*/', next) + 2;
      if (directive) directive.text += ' ';
    } else {
      const start = inSource(index);
      done = next = endOfLiteral(match);
      const literal = text.slice(index, next);
      yield { kind: 'literal', text: literal, start, end: inSource(next) };
      if (directive) directive.text += literal;
      isLineStart = false;
    }
  }
}

export function wordsOf(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}

/** The line that an offset is in, from 1. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
