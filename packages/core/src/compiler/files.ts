import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hasCode, withAdvice, wrongType } from '../common/errors.js';

export function pathAsGiven(what: string, pathOrUrl: unknown): string {
  if (pathOrUrl instanceof URL) return fileURLToPath(pathOrUrl);
  if (typeof pathOrUrl !== 'string') throw wrongType(what, 'a path or a file URL', pathOrUrl);
  return pathOrUrl.startsWith('file://') ? fileURLToPath(pathOrUrl) : pathOrUrl;
}

export function absolutePath(what: string, pathOrUrl: unknown): string {
  return resolve(pathAsGiven(what, pathOrUrl));
}

export function readInput(pathOrUrl: unknown): { path: string; bytes: Uint8Array } {
  const path = absolutePath('The file', pathOrUrl);
  try {
    return { path, bytes: readFileSync(path) };
  } catch (error) {
    // Node's message for EISDIR lacks the path.
    throw hasCode(error, 'EISDIR') ? withAdvice(error, `'${path}'`) : error;
  }
}
