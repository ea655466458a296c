import { basename, dirname, join } from 'node:path';
import { compareVersions, majorOf } from '../version.js';
import type { Search } from './search.js';

/** `'13.2'` of `libnvrtc.so.13.2`, `''` of `libnvrtc.so`, and nothing for another library. */
export function numberAfter(file: string, name: string): string | undefined {
  if (!name.startsWith(file)) return undefined;
  const rest = name.slice(file.length);
  return /^(\.\d+)*$/.test(rest) ? rest.slice(1) : undefined;
}

export interface LibraryFile {
  readonly path: string;
  /** What follows `.so.` in its name. */
  readonly number: string;
}

/** A library's names in a folder: newest major first, and in it the loader's name first. */
export function libraryFiles(search: Search, folder: string, file: string): LibraryFile[] {
  const files = search
    .list(folder)
    .filter((name) => name.startsWith(file))
    .flatMap((name) => {
      const number = numberAfter(file, name);
      return number === undefined ? [] : [{ path: join(folder, name), number }];
    });
  return files.toSorted(
    ({ number: a }, { number: b }) =>
      majorOf(`0${b}`) - majorOf(`0${a}`) ||
      Number(a.includes('.')) - Number(b.includes('.')) ||
      compareVersions(b, a),
  );
}

const isStub = (path: string): boolean => basename(dirname(path)) === 'stubs';

/** The real path of a library that this process could use. */
export function resolveLibrary(search: Search, path: string): string | undefined {
  const real = search.resolve(path);
  if (real === undefined) return undefined;
  if (isStub(path) || isStub(real)) {
    search.stubs.add(path);
    search.note(path, 'a stub, good only for linking against');
    return undefined;
  }
  const start = search.readStart(real, 5)?.toString('latin1');
  if (start === '\x7fELF\x01') {
    search.note(path, 'a 32-bit library');
    return undefined;
  }
  return start === undefined ? undefined : real;
}

/** Notes the stubs in or under a folder. They carry no version, so the search itself skips them. */
export function noteStubs(search: Search, folder: string, file: string): void {
  resolveLibrary(search, join(folder, file));
  resolveLibrary(search, join(folder, 'stubs', file));
}

/** A sentence for an error, if a stub of this library was passed over. */
export function stubRemark(search: Search, file: string): string {
  const stub = [...search.stubs].find((path) => basename(path).startsWith(file));
  return stub === undefined
    ? ''
    : ` A stub was passed over, since it cannot run anything: ${stub}.`;
}
