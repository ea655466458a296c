import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../test/support.js';
import { sections } from '../site/guides.js';

const read = (path: string) => readFileSync(join(root, path), 'utf8');
const listed = Object.values(sections).flat();

test('the menu has every page once', () => {
  const pages = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
  expect(listed.toSorted()).toEqual(pages.map((name) => basename(name, '.md')).toSorted());
});

test("the README lists the pages in the menu's order", () => {
  const [, contents] = read('README.md').split('\n## Guide\n');
  expect(contents.match(/(?<=\(docs\/)[\w-]+(?=\.md\))/g)).toEqual(listed);
});

test('each page of the guide ends with a link to the next', () => {
  const ends = sections.Guide.map((name) => /\(([\w-]+)\.md\)\.\n$/.exec(read(`docs/${name}.md`)));
  expect(ends.map((end) => end?.[1])).toEqual(listed.slice(1, ends.length + 1));
});
