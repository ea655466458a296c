import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support.js';
import { tokenize } from '../dist/compiler/tokenizer.js';

const shown = (source) =>
  Array.from(tokenize(source), ({ kind, text }) => `${kind} ${text.trim()}`);

test.each([
  ['a /* " */ b // \'\nc', ['code a', 'code b', 'code c']],
  ['a /*/ b */ c /* open', ['code a', 'code c']],
  [
    String.raw`"/*\"" '\'' "\\" x`,
    [String.raw`literal "/*\""`, String.raw`literal '\''`, String.raw`literal "\\"`, 'code x'],
  ],
  ['u8R"x(\n#include "a" )" )x" y', ['code u8R', 'literal "x(\n#include "a" )" )x"', 'code y']],
  ['R"(a)\\\n" b)" c', ['code R', 'literal "(a)" b)"', 'code c']],
  ['BAR"(" x', ['code BAR', 'literal "("', 'code x']],
  ["1'000 /* ' */ 0xa'b .5'0 // '", ["code 1'000", "code 0xa'b .5'0"]],
  ["u8'a' x", ['code u8', "literal 'a'", 'code x']],
  ['// a \\\n#include "no"\nb', ['code b']],
  ['/\\\n* a *\\\r\n/ b', ['code b']],
  [
    '#inc\\\r\nlude <a//b.h> // c\r\nd',
    ['literal <a//b.h>', 'directive #include <a//b.h>', 'code d'],
  ],
  ['#include "a\\"\nb', ['literal "a\\"', 'directive #include "a\\"', 'code b']],
  ['/* a */ %:if/*\n*/A < 1 // >\nb', ['directive %:if A < 1', 'code b']],
  ['a /*\n*/ # b', ['code a', 'code # b']],
  ["#error don't\n#endif", ["literal 't", "directive #error don't", 'directive #endif']],
  ['#define A R"(\n)" #a\n', ['literal "(\n)"', 'directive #define A R"(\n)" #a']],
])('%j is split as a preprocessor splits it', (source, expected) => {
  expect(shown(source)).toEqual(expected);
});

test('in any text, the offsets of code and literals lead to their text', () => {
  const pieces = [
    '"',
    "'",
    '\\',
    '\n',
    '\\\n',
    '/',
    '*',
    '#',
    'R"(',
    ')"',
    '1',
    ' ',
    'include',
    '<',
  ];
  const joined = (text) => text.replaceAll('\\\n', '');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { size: 'medium' }), (parts) => {
      const source = parts.join('');
      const tokens = [...tokenize(source)].filter(({ kind }) => kind !== 'directive');
      expect(tokens.map(({ start, end }) => joined(source.slice(start, end)))).toEqual(
        tokens.map(({ text }) => text),
      );
    }),
    seeded,
  );
});

test.each([
  ['escapes', `"${'\\n'.repeat(4e6)}"`],
  ['continuations', `#define A ${'\\\n'.repeat(1e6)}`],
  ['stars', `/${'*'.repeat(4e6)}/`],
  ['digits and dots', '1.'.repeat(2e6)],
  ['digits and dots in pairs', '1..'.repeat(1e6)],
  ['digit separators', `1${"'0".repeat(2e6)}`],
  ['comments in a directive', `#if ${'/**/'.repeat(1e6)}`],
  ['unclosed header names', `#if ${'__has_include(<'.repeat(1e6)}`],
  ['near ends of a raw string', `R"x(${')"'.repeat(2e6)})x"`],
])('millions of %s take neither stack nor quadratic time', (_, text) => {
  expect(shown(`${text}\n#endif`).at(-1)).toBe('directive #endif');
});
