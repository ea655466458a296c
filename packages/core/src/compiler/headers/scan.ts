// NVRTC does not say which headers it read, so this finds all that it can have read.
import { isUtf8 } from 'node:buffer';
import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { readFile, unlessRefused } from '../../common/file-steps.js';
import { breathe, type Steps, together } from '../../common/steps.js';
import { decodeText } from '../formats/ptx.js';
import { hashOf } from '../../common/digest.js';
import { cleanText } from '../source-text.js';
import {
  type Include,
  type Includes,
  expandComputed,
  type Macros,
  readIncludes,
  readMacros,
} from './directives.js';
import { type Search, systemFolders } from './search.js';

export interface Sources {
  readonly source: string;
  readonly name: string;
  /** Where the source lies, if that is not where its name says. */
  readonly path?: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
}

interface Contents extends Includes {
  /** Only of the user's files. */
  readonly text?: string;
  /** Only of files on disk. */
  readonly digest?: string;
  /** NVRTC would reject it or misread it as it is on disk. */
  readonly needsCleaning?: boolean;
}

export interface ScannedFile extends Contents {
  /** The header that each include finds. */
  readonly targets: Map<Include, string>;
}

export interface Scan {
  readonly main: ScannedFile;
  /** By path, or by name if they are in memory. */
  readonly headers: ReadonlyMap<string, ScannedFile>;
  /** An `#include` whose header could not be told. */
  readonly unknown: string | undefined;
  readonly seen: Seen;
}

/** All that a scan learnt from the disk. Another would give the same while this holds. */
export interface Seen {
  /** Of each path that was tried. Undefined where there was no file. */
  readonly stamps: ReadonlyMap<string, string | undefined>;
  readonly realFolders: ReadonlyMap<string, string>;
  /** Of the user's files, whose stamps are not trusted to show every edit. */
  readonly digests: ReadonlyMap<string, string>;
}

/** The toolkit's headers are many and seldom change, so they are read again only if they have. */
const systemFiles = new Map<string, { stamp: string; contents: Contents }>();

export function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
  } catch {
    // Such as a file in place of a folder, which NVRTC passes over too.
    return undefined;
  }
}

/** If it cannot be read, NVRTC says so, unless it is in a branch that is not taken. */
export function* bytesOfHeader(path: string): Steps<Buffer> {
  return (yield* unlessRefused(readFile(path))) ?? Buffer.alloc(0);
}

function* readHeader(path: string): Steps<Contents> {
  const bytes = yield* bytesOfHeader(path);
  const text = cleanText(decodeText(bytes));
  const needsCleaning = !isUtf8(bytes) || /^\uFEFF|\0|\r(?!\n)/.test(bytes.toString());
  return { ...readIncludes(text), text, needsCleaning, digest: hashOf(bytes) };
}

function* readSystemHeader(path: string): Steps<Contents> {
  const [known, stamp = ''] = [systemFiles.get(path), stampOf(path)];
  if (known?.stamp === stamp) return known.contents;
  const { includes, digest } = yield* readHeader(path);
  // What their macros name is in the toolkit too, and changes with its version.
  const contents = { includes, computed: [], digest };
  systemFiles.set(path, { stamp, contents });
  return contents;
}

class Scanner {
  readonly found = new Map<string, ScannedFile>();
  readonly stamps = new Map<string, string | undefined>();
  readonly realFolders = new Map<string, string>();
  readonly digests = new Map<string, string>();
  readonly #system = systemFolders();
  readonly #located = new Map<string, readonly string[]>();
  readonly #seen = new Set<string>();
  readonly #pending: string[] = [];

  constructor(
    private readonly sources: Sources,
    private readonly search: Search,
    private readonly followsSystem: boolean,
  ) {}

  follow(file: ScannedFile, includer: string, includes: readonly Include[]): void {
    const folder = dirname(includer);
    for (const include of includes) {
      for (const key of this.#locateOnce(include, folder)) {
        file.targets.set(include, key);
        if (!this.#seen.has(key)) this.#pending.push(key);
        this.#seen.add(key);
      }
    }
  }

  /** Reads a few files at a time, and the event loop turns between them. */
  *readPending(): Steps<void> {
    while (this.#pending.length > 0) {
      yield* together(this.#pending.splice(0, 16).map((key) => this.#read(key)));
      yield* breathe();
    }
  }

  *#read(key: string): Steps<void> {
    const text = this.#inMemory(key) ? this.sources.headers[key] : undefined;
    const contents =
      text === undefined
        ? yield* (this.#isSystem(key) ? readSystemHeader : readHeader)(key)
        : { ...readIncludes(text), text };
    const file = { ...contents, targets: new Map() };
    this.found.set(key, file);
    if (file.digest && !this.#isSystem(key)) this.digests.set(key, file.digest);
    this.follow(file, key, file.includes);
  }

  /** The toolkit's headers include the same few hundred many thousands of times. */
  #locateOnce(include: Include, includerFolder: string): readonly string[] {
    const { name, isQuoted, isNext } = include;
    const question =
      isQuoted || isNext ? `${isQuoted}\0${isNext}\0${includerFolder}\0${name}` : name;
    let keys = this.#located.get(question);
    if (!keys) {
      keys = this.#locate(include, includerFolder).filter(
        (key) => this.followsSystem || !this.#isSystem(key),
      );
      this.#located.set(question, keys);
    }
    return keys;
  }

  #locate({ name, isQuoted, isNext }: Include, includerFolder: string): string[] {
    if (this.#inMemory(name)) return [name];
    const sibling = join(includerFolder, name);
    if (isQuoted && this.#inMemory(sibling)) return [sibling];
    const beside = isQuoted && this.search.looksBeside ? [resolve(includerFolder)] : [];
    const folders = isAbsolute(name) ? [''] : [...beside, ...this.search.folders, ...this.#system];
    const paths: string[] = [];
    for (const folder of folders) {
      const path = this.#pathOf(`${folder}/${name}`);
      if (path && paths.push(path) && !isNext) break;
    }
    return paths;
  }

  /** A link to a file is not followed, since its own neighbours are what its includes find. */
  #pathOf(candidate: string): string | undefined {
    if (!this.stamps.has(candidate)) this.stamps.set(candidate, stampOf(candidate));
    if (!this.stamps.get(candidate)) return undefined;
    const folder = dirname(candidate);
    const real = this.realFolders.get(folder) ?? realpathSync.native(folder);
    this.realFolders.set(folder, real);
    return join(real, basename(candidate));
  }

  #inMemory(name: string): boolean {
    return Object.hasOwn(this.sources.headers, name);
  }

  #isSystem(key: string): boolean {
    return this.#system.some((folder) => key.startsWith(`${folder}/`));
  }
}

export function* scanHeaders(sources: Sources, search: Search, reach: 'own' | 'all'): Steps<Scan> {
  const scanner = new Scanner(sources, search, reach === 'all');
  const main = { ...readIncludes(sources.source), text: sources.source, targets: new Map() };
  const mainPath = sources.path ?? sources.name;
  const preIncludes = search.preIncludes.map((name) => ({ name, isQuoted: true, isNext: false }));
  scanner.follow(main, mainPath, main.includes);
  scanner.follow(main, '', preIncludes);

  let unknown: string | undefined;
  // A header that a macro names may define more such macros.
  for (let known = -1; known < scanner.found.size;) {
    known = scanner.found.size;
    const files = [[mainPath, main] as const, ...scanner.found];
    const texts = [search.definitions, ...files.map(([, { text = '' }]) => text)];
    let macros: Macros | undefined;
    for (const [key, file] of files) {
      for (const macro of file.computed) {
        const includes = expandComputed(macro, (macros ??= readMacros(texts)));
        if (includes) scanner.follow(file, key, includes);
        else unknown = `#include ${macro} in ${key}`;
      }
    }
    yield* scanner.readPending();
  }
  const { found, stamps, realFolders, digests } = scanner;
  return { main, headers: found, unknown, seen: { stamps, realFolders, digests } };
}

/** Differs whenever a header's contents do, or another file is found in its place. */
export function fingerprintOf({ headers }: Pick<Scan, 'headers'>): string {
  const lines = Array.from(headers, ([key, { digest, text }]) =>
    JSON.stringify([key, digest ?? text]),
  );
  return hashOf(lines.toSorted().join('\n'));
}
