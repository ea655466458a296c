// Records the headers of a compile for the cache: by a scan for NVRTC, and from nvcc's own list.
import { dirname, normalize } from 'node:path';
import { hashOf } from '../../common/digest.js';
import { yieldToEventLoop, type Steps, together } from '../../common/steps.js';
import { cleanText, decodeCpp } from '../source-text.js';
import { type Include, readDirectives } from './directives.js';
import { type DiskRecord, filesAtOnce, readHeader, realPathOf, stampOf } from './disk-record.js';
import { scanHeaders, type Sources } from './scan.js';
import { placesOf, type Search } from './search.js';

/** Undefined if it has been deleted, which harms only relative paths. */
export function workingFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}

/** Looks in one of the user's texts for what can change while every file stays the same. */
function checkText(record: DiskRecord, name: string, text: string): void {
  const [clock] = /\b__(?:DATE|TIME|TIMESTAMP)__\b/.exec(text) ?? [];
  if (clock) record.unreliable ??= `${name} uses ${clock}`;
  const [directive] = /#(?<=^[ \t]*#)[ \t]*(?:embed|import)[ \t]*["<]/m.exec(text) ?? [];
  if (directive) record.unreliable ??= `${name} reads a file with ${directive.slice(0, -1).trim()}`;
  // `#define __has_include(x) 0` is a common stand-in for old compilers.
  const [test] = /(?<!define\s{1,9})__has_include(?:_next)?\s*\(\s*\w+\)?/.exec(text) ?? [];
  if (test) record.unreliable ??= `${test} in ${name} could name any header`;
}

/** Records all that NVRTC can have read. */
export function* recordScan(record: DiskRecord, sources: Sources, search: Search): Steps<void> {
  const { headers, unknown } = yield* scanHeaders(sources, search, 'all', record);
  if (unknown) record.unreliable ??= `${unknown} could name any header`;
  checkText(record, sources.name, sources.source);
  checkText(record, 'a macro of the options', search.definitions);
  for (const [name, { text = '' }] of headers) checkText(record, name, text);
}

/** What a compiler says about one run. */
export interface Listing {
  /** Every file that it read, as `-M` lists them, except temporary copies of the sources. */
  readonly files: readonly string[];
  /** Where it looks after `Search.folders`, in order, including the folders that do not exist. */
  readonly systemFolders: readonly string[];
}

/** The ways in which a listed path can begin, since GCC resolves the links in system folders. */
function rootsOf(folders: readonly string[]): string[] {
  const spellings = folders.flatMap((folder) => [folder, realPathOf(folder) || folder]);
  return [...new Set(spellings.map((folder) => normalize(`${folder}/`)))];
}

/** The names by which these folders have a file. */
function namesIn(roots: readonly string[], file: string): string[] {
  const path = normalize(file);
  return roots.flatMap((root) => (path.startsWith(root) ? path.slice(root.length) : []));
}

/** Records the files that a compiler has read, and each path where a new file would change that. */
export function* recordListing(
  record: DiskRecord,
  sources: Sources,
  search: Search,
  { files, systemFolders }: Listing,
): Steps<void> {
  const folders = [...search.folders, ...systemFolders];
  const asked = new Set<string>();
  const lookUp = ({ name, isQuoted, isNext }: Include, includer: string): void => {
    const beside = isQuoted ? [dirname(includer)] : [];
    const question = `${isNext}\0${beside.join()}\0${name}`;
    if (asked.has(question)) return;
    asked.add(question);
    for (const place of placesOf(name, [...beside, ...folders])) {
      if (record.find(place) && !isNext) return;
    }
  };
  const [roots, systemRoots] = [rootsOf(folders), rootsOf(systemFolders)];

  // A macro may have named any of the files, by its path in any folder that holds it.
  const names = files.flatMap((path) => namesIn(roots, path));
  const addText = (path: string, text: string, isSystem: boolean): void => {
    const { includes, computed } = readDirectives(text);
    for (const include of includes) lookUp(include, path);
    if (isSystem) return;
    checkText(record, path, text);
    if (computed.length > 0) for (const name of names) record.find(`${dirname(path)}/${name}`);
  };
  function* addFile(path: string): Steps<void> {
    const [isSystem, stamp] = [namesIn(systemRoots, path).length > 0, stampOf(path)];
    const bytes = yield* readHeader(path);
    record.addContents(record.find(path) ?? path, hashOf(bytes), isSystem ? stamp : undefined);
    addText(path, cleanText(decodeCpp(bytes)), isSystem);
    for (const name of namesIn(roots, path)) {
      lookUp({ name, isQuoted: false, isNext: false }, path);
    }
  }

  const main = sources.path ?? sources.name;
  for (const text of [sources.source, search.definitions, ...Object.values(sources.headers)]) {
    addText(main, text, false);
  }
  for (const name of search.preIncludes) lookUp({ name, isQuoted: true, isNext: false }, '');
  for (const pending = [...new Set(files)]; pending.length > 0; yield* yieldToEventLoop()) {
    yield* together(pending.splice(0, filesAtOnce).map(addFile));
  }
  record.isListed = true;
}
