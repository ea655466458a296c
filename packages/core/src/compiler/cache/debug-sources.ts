// A debugger shows source only from a file, so a debug build of a string is named after a copy of it.
import { basename, dirname, join } from 'node:path';
import { cacheDirectory } from '@cuda-ts/pathfinder';
import { hashOf } from '../../common/digest.js';
import { listFolder, removeTree, writeWhole } from '../../common/file-steps.js';
import type { Steps } from '../../common/steps.js';
import { newestFirst } from './disk-cache.js';

const maxCopies = 256;
const maxByteLength = 64 * 2 ** 20;

export function debugSourcePath(source: string, name: string): string {
  return join(cacheDirectory(), 'sources', hashOf(source).slice(0, 24), name);
}

/** Writes the copy, and removes the oldest of the others if there are too many. */
export function* saveDebugSource(path: string, source: string): Steps<void> {
  yield* writeWhole(path, source, 'private');
  const folder = dirname(dirname(path));
  const names = (yield* listFolder(folder)).filter((name) => /^[0-9a-f]{24}$/.test(name));
  const copies = yield* newestFirst(names.map((name) => join(folder, name, basename(path))));
  let byteLength = 0;
  for (const [i, copy] of copies.entries()) {
    byteLength += copy.size;
    const isSurplus = i >= maxCopies || byteLength > maxByteLength;
    if (isSurplus && copy.path !== path) yield* removeTree(dirname(copy.path));
  }
}
