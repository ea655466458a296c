import { fileURLToPath } from 'node:url';
import type { LibraryDescription } from '../../api/description.js';
import type { Facts } from '../facts.js';
import { includes, standInHeaders } from '../headers.js';
import { Clang } from './clang.js';
import { readLibrary } from './read-library.js';

/**
 * Stand-ins for CUDA's C++ headers, whose syntax tree takes 200 MB and needs a C++ library. The
 * header check uses the real ones.
 */
const cOnlyHeaders = fileURLToPath(new URL('include', import.meta.url));

/** JSON with a line for each function, field, enumerator and constant, so that a diff reads well. */
function format(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const isList = indent.length < 4 || indent.length === 6;
  if (!isList && !('fields' in value || 'values' in value)) return JSON.stringify(value);
  const lines = Object.entries(value).map(
    ([key, member]) => `\n${indent}  ${JSON.stringify(key)}: ${format(member, `${indent}  `)}`,
  );
  return lines.length > 0 ? `{${lines.join(',')}\n${indent}}` : '{}';
}

function sorted<T>(table: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(table).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** The text of a library's facts, as the clang at `program` finds them in `includeDirectories`. */
export function extractFacts(
  library: LibraryDescription,
  release: string,
  program: string,
  includeDirectories: readonly string[],
): string {
  const folders = [cOnlyHeaders, ...includeDirectories, standInHeaders];
  const clang = new Clang(program, folders, includes(library));
  const facts = readLibrary(clang, library, release);
  const ordered: Facts = {
    ...facts,
    functions: sorted(facts.functions),
    types: sorted(facts.types),
  };
  return `${format(ordered)}\n`;
}
