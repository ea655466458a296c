// The fenced blocks of the README and the guides.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../test/support.js';

export interface Block {
  /** The repository's root, or a folder that is laid out as it is. */
  tree: string;
  /** The Markdown file, from there. */
  page: string;
  /** The line of its opening fence. */
  line: number;
  language: string;
  code: string;
}

/** Also those in a list or a quotation. It uses no Markdown parser, as a GPU host has none. */
export function blocksIn(page: string, text: string, tree = root): Block[] {
  const fenced = /^([ >]*)(```+|~~~+)(.*)\n([^]*?)^[ >]*\2 *$/gm;
  return Array.from(text.matchAll(fenced), ({ 1: margin, 3: language, 4: body, index }) => ({
    tree,
    page,
    line: text.slice(0, index).split('\n').length,
    language: language.trim(),
    code: body.replaceAll(new RegExp(`^[ >]{0,${margin.length}}`, 'gm'), ''),
  }));
}

export function blocksOfTree(tree: string) {
  return [
    'README.md',
    ...readdirSync(join(tree, 'packages')).map((name) => `packages/${name}/README.md`),
    ...readdirSync(join(tree, 'docs')).map((name) => `docs/${name}`),
  ]
    .filter((page) => page.endsWith('.md') && existsSync(join(tree, page)))
    .flatMap((page) => blocksIn(page, readFileSync(join(tree, page), 'utf8'), tree));
}

export const allBlocks = blocksOfTree(root);

const coreExports = JSON.parse(
  readFileSync(join(root, 'packages/core/package.json'), 'utf8'),
).exports;

/** `cuda-ts` exists only in an install from a git URL, where it hands on the packages. */
function withScopedImports(code: string) {
  return code.replaceAll(
    /(?<=(?:from |import\(|require\()')cuda-ts(\/[\w/]+)?(?=')/g,
    (_, path = '') => (`.${path}` in coreExports ? `@cuda-ts/core${path}` : `@cuda-ts${path}`),
  );
}

export function scriptsAmong(blocks: Block[]) {
  return blocks
    .filter(({ language }) => language === 'ts' || language === 'js')
    .map((block) => ({ ...block, code: withScopedImports(block.code) }));
}

export const scripts = scriptsAmong(allBlocks);

export function placeOf({ page, line }: Block, lineInBlock = 0) {
  return `${page}:${line + lineInBlock}`;
}

/** `docs/graphs.md` is `graphs`, and `packages/core/README.md` is `core-readme`. */
function nameOf(page: string) {
  return page
    .replaceAll(/^(docs|packages)\/|\.md$/g, '')
    .replaceAll('/', '-')
    .toLowerCase();
}

/** Its name as a module of its own. */
export function fileNameOf({ page, line, language, code }: Block) {
  const format = /\brequire\(/.test(code) ? 'c' : 'm';
  return `${nameOf(page)}.${line}.${format}${language}`;
}

/** The module whose exports the page's blocks may use without declaring them, if it has one. */
export function contextOf({ tree, page }: Block) {
  const file = join(tree, 'docs/test/contexts', `${nameOf(page)}.ts`);
  return existsSync(file) ? file : undefined;
}
