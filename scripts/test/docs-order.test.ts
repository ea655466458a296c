import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { publicPackages } from '../../ci/lib/packages.js';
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

test.each(publicPackages(root))('$name has its pages on the site', (each) => {
  const settingsIn = (folder: string) => JSON.parse(read(`${folder}/typedoc.json`));
  const site = settingsIn('.');
  expect(site.entryPoints).toContain(each.folder);
  const hasOwn = existsSync(join(root, each.folder, 'typedoc.json'));
  const sources = (hasOwn ? settingsIn(each.folder) : site.packageOptions).entryPoints;
  // `/12/driver` and the like are on the page of `/driver`, and `/support` is internal.
  const exported = Object.entries(each.exports)
    .filter(([path]) => !/^\.\/(\d|support)/.test(path))
    .map(([, { types }]) => types.replace(/^\.\/dist(.*)\.d\.ts$/, 'src$1.ts'));
  expect(new Set(sources)).toEqual(new Set(exported));
});
