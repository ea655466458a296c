import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const withoutCode = (file: string) =>
  readFileSync(file, 'utf8').replaceAll(/^[ >]*```[^]*?^[ >]*```$/gm, '');

/** As GitHub and editors name them. */
const anchorsIn = (page: string) =>
  Array.from(withoutCode(page).matchAll(/^#+ (.+)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** A page's links start at the page, and a comment's at the package. */
function linksOf(folder: string, file: string) {
  if (file.endsWith('.d.ts')) {
    const links = readFileSync(join(folder, file), 'utf8').match(/(?<=@see )[\w./-]+\.md\S*/g);
    return (links ?? []).map((link) => ({ link, from: folder }));
  }
  const text = withoutCode(join(folder, file)).replaceAll(/`[^`]*`/g, '');
  const links = text.match(/(?<=\]\()(?!https?:)[^)]+/g) ?? [];
  return links.map((link) => ({ link, from: dirname(join(folder, file)) }));
}

/** The links in a package's pages and declarations, and those that lead to no file or heading of it. */
export function linksIn(folder: string) {
  const all = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(md|d\.ts)$/.test(file) && !file.startsWith('node_modules'))
    .flatMap((file) => linksOf(folder, file).map((each) => ({ ...each, file })));
  const dead = all.filter(({ file, link, from }) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(from, path) : join(folder, file);
    if (!target.startsWith(`${folder}/`) || !existsSync(target)) return true;
    return anchor !== undefined && !anchorsIn(target).includes(anchor);
  });
  const show = ({ file, link }) => `${file}: ${link}`;
  return { all: all.map(show), dead: dead.map(show) };
}
