import { describe, expect, test } from 'vitest';
import { blocksIn, scripts } from './blocks.js';
import { exceptions } from './exceptions.js';
import { lacksFakes, pagesFor, runPage } from './run-page.js';

describe('with no driver', () => {
  test.for(pagesFor('none'))('%s', async ([, blocks]) => {
    expect(await runPage(blocks, 'none')).toEqual([]);
  });
});

describe('on the fake driver', () => {
  test.for(pagesFor('fake'))('%s', async ([, blocks], { skip }) => {
    skip(lacksFakes(blocks), 'Its fake libraries need the headers');
    expect(await runPage(blocks, 'fake')).toEqual([]);
  });
});

test('a block that throws, or shows what it does not print, is reported at its line', async () => {
  const page = [
    '```ts',
    'console.log(Int32Array.of(1, 2)); // Int32Array [1, 2]',
    'console.log(1 + 1);',
    '// 3',
    'if (Date.now() < 0) console.log(4); // 4',
    '```',
    '```js',
    "throw new Error('Wrong');",
    '```',
  ];
  expect(await runPage(blocksIn('mistakes.md', page.join('\n')), 'none')).toEqual([
    'mistakes.md:3: It printed 2',
    'mistakes.md:5: This line did not run.',
    expect.stringContaining('mistakes.md:7: Error: Wrong'),
  ]);
});

test('each exception still names a block', () => {
  const unused = exceptions.filter(({ has }) => !scripts.some(({ code }) => code.includes(has)));
  expect(unused).toEqual([]);
});
