// NVRTC does not say which headers it read, so this finds all that it can have read.
import { isUtf8 } from 'node:buffer';
import { dirname, join } from 'node:path';
import { hashOf } from '../../common/digest.js';
import { platform } from '../../common/platform/index.js';
import { yieldToEventLoop, type Steps, together } from '../../common/steps.js';
import { decodeText } from '../formats/ptx.js';
import { cleanText, decodeCpp } from '../source-text.js';
import {
  type Directives,
  expandComputed,
  expandInToolkit,
  type Include,
  macrosOf,
  readDirectives,
} from './directives.js';
import { DiskRecord, filesAtOnce, readHeader, stampOf } from './disk-record.js';
import { impliedHeaders } from './implicit.js';
import { placesOf, type Search, systemFolders } from './search.js';

export interface Sources {
  readonly source: string;
  readonly name: string;
  /** The source's file, if `name` is not its path. */
  readonly path?: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
}

interface Contents extends Directives {
  /** Not kept for the toolkit's files. */
  readonly text?: string;
  /** Only of files on disk. */
  readonly digest?: string;
  /** NVRTC would reject it or misread it as it is on disk. */
  readonly needsCleaning?: boolean;
}

export interface ScannedFile extends Contents {
  /** For each include, the key in `Scan.headers` of the header that it finds. */
  readonly targets: Map<Include, string>;
}

export interface Scan {
  readonly main: ScannedFile;
  /** By path, or by name if they are in memory. */
  readonly headers: ReadonlyMap<string, ScannedFile>;
  /** A computed `#include` whose header only a preprocessor could tell. */
  readonly unknown: string | undefined;
}

/** The toolkit's headers are many and seldom change, so they are read again only if they have. */
const systemFiles = new Map<string, { stamp: string; contents: Contents & { digest: string } }>();

function* readSystemFile(path: string, disk: DiskRecord): Steps<Contents> {
  const [known, stamp = ''] = [systemFiles.get(path), stampOf(path)];
  if (known?.stamp === stamp) {
    disk.addContents(path, known.contents.digest, stamp);
    return known.contents;
  }
  const bytes = yield* readHeader(path);
  const { definitions, ...rest } = readDirectives(cleanText(decodeText(bytes)));
  // Of their thousands of macros, only those that can be part of a path are of use.
  const paths = definitions.filter(({ body }) => /^[<"]?[A-Za-z_][\w/.]*[>"]?$/.test(body));
  const contents = { ...rest, definitions: paths, digest: hashOf(bytes) };
  systemFiles.set(path, { stamp, contents });
  disk.addContents(path, contents.digest, stamp);
  return contents;
}

class Scanner {
  readonly headers = new Map<string, ScannedFile>();
  readonly #system = systemFolders();
  readonly #located = new Map<string, readonly string[]>();
  readonly #queued = new Set<string>();
  readonly #pending: string[] = [];

  constructor(
    private readonly sources: Sources,
    private readonly search: Search,
    private readonly followsSystem: boolean,
    private readonly disk: DiskRecord,
  ) {}

  /** Finds the headers that a file at `path` includes, and queues the new ones. */
  follow(file: ScannedFile, path: string, includes: readonly Include[]): void {
    const folder = dirname(path);
    for (const include of includes) {
      for (const key of this.#locateOnce(include, folder)) {
        file.targets.set(include, key);
        if (!this.#queued.has(key)) this.#pending.push(key);
        this.#queued.add(key);
      }
    }
  }

  /** Follows its includes, and for a cache key also those that a name such as `std::sqrt` implies. */
  followAll(file: ScannedFile, path: string): void {
    const names = this.followsSystem ? impliedHeaders(file.text ?? '') : [];
    const implied = names.map((name) => ({ name, isQuoted: false, isNext: false }));
    // Only the toolkit's branches are skipped: odd text of the user's could make us misread an `#if`.
    const isSystem = file.text === undefined;
    const includes = file.includes.filter(({ isForHost }) => !(isSystem && isForHost));
    this.follow(file, path, [...includes, ...implied]);
  }

  /** Reads a few files at a time, and lets the event loop turn between them. */
  *readPending(): Steps<void> {
    while (this.#pending.length > 0) {
      yield* together(this.#pending.splice(0, filesAtOnce).map((key) => this.#add(key)));
      yield* yieldToEventLoop();
    }
  }

  *#add(key: string): Steps<void> {
    const file = { ...(yield* this.#read(key)), targets: new Map() };
    this.headers.set(key, file);
    this.followAll(file, key);
  }

  *#read(key: string): Steps<Contents> {
    const given = this.#inMemory(key) ? this.sources.headers[key] : undefined;
    if (given !== undefined) return { ...readDirectives(given), text: given };
    if (this.isSystem(key)) return yield* readSystemFile(key, this.disk);
    const bytes = yield* readHeader(key);
    const [text, digest] = [cleanText(decodeCpp(bytes)), hashOf(bytes)];
    const needsCleaning = !isUtf8(bytes) || /^\uFEFF|\0|\r(?!\n)/.test(bytes.toString());
    this.disk.addContents(key, digest);
    return { ...readDirectives(text), text, needsCleaning, digest };
  }

  /** Memoized, since the toolkit's headers include the same few hundred many thousands of times. */
  #locateOnce(include: Include, folder: string): readonly string[] {
    const { name, isQuoted, isNext } = include;
    const question = isQuoted || isNext ? `${isQuoted}\0${isNext}\0${folder}\0${name}` : name;
    const keys =
      this.#located.get(question) ??
      this.#locate(include, folder).filter((key) => this.followsSystem || !this.isSystem(key));
    this.#located.set(question, keys);
    return keys;
  }

  /** The first match, or for `#include_next` all of them. */
  #locate({ name, isQuoted, isNext }: Include, includerFolder: string): string[] {
    if (this.#inMemory(name)) return [name];
    const joined = join(includerFolder, name);
    const sibling = this.#inMemory(joined) ? joined : platform.withSlashes(joined);
    if (isQuoted && this.#inMemory(sibling)) return [sibling];
    const beside = isQuoted && this.search.looksBeside ? [includerFolder] : [];
    const folders = [...beside, ...this.search.folders, ...this.#system];
    const paths: string[] = [];
    for (const place of placesOf(name, folders)) {
      const path = this.disk.find(place);
      if (path) paths.push(path);
      if (path && !isNext) break;
    }
    return paths;
  }

  #inMemory(name: string): boolean {
    return Object.hasOwn(this.sources.headers, name);
  }

  isSystem(key: string): boolean {
    return this.#system.some((folder) => platform.isInside(folder, key));
  }
}

/** Finds the user's own headers, or all, which adds the toolkit's. */
export function* scanHeaders(
  sources: Sources,
  search: Search,
  which: 'own' | 'all',
  disk = new DiskRecord(),
): Steps<Scan> {
  const scanner = new Scanner(sources, search, which === 'all', disk);
  const { headers } = scanner;
  const main = { ...readDirectives(sources.source), text: sources.source, targets: new Map() };
  const mainPath = sources.path ?? sources.name;
  const preIncludes = search.preIncludes.map((name) => ({ name, isQuoted: true, isNext: false }));
  scanner.followAll(main, mainPath);
  scanner.follow(main, '', preIncludes);

  const fromFlags = readDirectives(search.definitions);
  let unknown: string | undefined;
  // A header that a macro names may define more such macros, so this repeats until none is new.
  for (let known = -1; known < headers.size;) {
    known = headers.size;
    const files = [[mainPath, main] as const, ...headers];
    const own = files.filter(([key]) => !scanner.isSystem(key));
    const ownMacros = macrosOf([fromFlags, ...own.map(([, file]) => file)]);
    // A patched copy of one Thrust header shares its macros with the toolkit's others.
    const allMacros = macrosOf([fromFlags, ...files.map(([, file]) => file)]);
    const mayTakeHostBranches =
      search.namesCompilerMacro || files.some(([, file]) => file.undefinesCompilerMacro);
    for (const [key, file] of files) {
      if (mayTakeHostBranches) scanner.follow(file, key, file.includes);
      for (const operand of file.computed) {
        const includes = expandComputed(operand, ownMacros);
        if (!includes) unknown = `#include ${operand} in ${key}`;
        else scanner.follow(file, key, [...includes, ...expandInToolkit(operand, allMacros)]);
      }
    }
    yield* scanner.readPending();
  }
  return { main, headers, unknown };
}

/** Differs whenever a header's contents do, or another file is found in its place. */
export function fingerprintOf(headers: Scan['headers']): string {
  const lines = Array.from(headers, ([key, { digest, text }]) =>
    JSON.stringify([key, digest ?? text]),
  );
  return hashOf(lines.toSorted().join('\n'));
}
