// A package is packed with the pages that its README and its comments link to, so that those links
// work wherever it is installed.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ParserOptions } from 'prettier';
import { parsers } from 'prettier/plugins/markdown';
import { changelogOf } from '../../ci/lib/changesets.js';
import type { Package } from '../../ci/lib/packages.js';
import { root } from './commands.js';

interface Node {
  type: string;
  url?: string;
  children?: Node[];
  position: Record<'start' | 'end', { offset: number }>;
}

interface Link {
  start: number;
  end: number;
  /** The linked file, from the repository's root. */
  file: string;
  /** With its `#`, or empty. */
  heading: string;
  isImage: boolean;
}

const read = (path: string): string => readFileSync(join(root, path), 'utf8');

/** A page's links to other files of the repository, in order. */
function linksIn(page: string): Link[] {
  const within = ({ type, url = '', children = [], position }: Node): Link[] => {
    if (!/^(?!\w+:)[^#]/.test(url)) return children.flatMap(within);
    const [path = '', heading = ''] = url.split(/(?=#)/);
    const [start, end] = [position.start.offset, position.end.offset];
    const file = posix.join(posix.dirname(page), path);
    return [{ start, end, file, heading, isImage: type === 'image' }];
  };
  return within(parsers.markdown.parse(read(page), {} as ParserOptions) as Node);
}

function pagesInComments({ folder }: Package): string[] {
  return readdirSync(join(root, folder, 'dist'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.d.ts'))
    .flatMap((file) => read(`${folder}/dist/${file}`).match(/(?<=@see )docs\/[\w-]+\.md/g) ?? []);
}

/** `places` has each packed file's path in the package. A link to any other file leaves its words. */
function relinked(page: string, place: string, places: Map<string, string>): string {
  return linksIn(page).reduceRight((text, { start, end, file, heading }) => {
    const link = text.slice(start, end);
    const words = link.slice(0, link.lastIndexOf(']('));
    const target = places.get(file);
    const packed = target
      ? `${words}](${posix.relative(posix.dirname(place), target)}${heading})`
      : words.slice(1);
    return text.slice(0, start) + packed + text.slice(end);
  }, read(page));
}

/** All that a built package has for people to read, by its path in the package. */
export function packedDocs(owner: Package): Map<string, string | Buffer> {
  const readme = `${owner.folder}/README.md`;
  const linked = linksIn(readme).map(({ file }) => file);
  const pages = [...new Set([...linked, ...pagesInComments(owner)])].filter((file) =>
    file.startsWith('docs/'),
  );
  const images = pages.flatMap(linksIn).flatMap(({ file, isImage }) => (isImage ? [file] : []));
  const places = new Map([...pages, ...images].map((file) => [file, file]));
  places.set(readme, 'README.md');

  const files = new Map<string, string | Buffer>();
  for (const [file, place] of places) {
    const isPage = file.endsWith('.md');
    files.set(place, isPage ? relinked(file, place, places) : readFileSync(join(root, file)));
  }
  return files.set('CHANGELOG.md', changelogOf(root, owner)).set('LICENSE', read('LICENSE'));
}
