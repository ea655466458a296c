import { basename } from 'node:path';
import { findDriver } from '@cuda-ts/pathfinder';
import { hashOf } from '../../common/digest.js';
import type { Steps } from '../../common/steps.js';
import { coreVersion } from '../../common/version.js';
import { libraryOf, type Tool, unlessMissing } from '../backends/releases.js';
import { changesSince, DiskRecord } from '../headers/disk-record.js';
import { appendedFlags } from '../headers/search.js';
import type { Pipeline, Task, Tasks } from '../languages/language.js';
import { rowsIn } from '../options/table.js';
import { refuseReports } from '../options/translate.js';
import { type CodeParts, warning } from '../parts.js';
import { defaultCacheFor } from './default-cache.js';
import {
  type CacheStore,
  findIn,
  type Hit,
  silenced,
  type Stores,
  storesOf,
  writeEntry,
  writeTo,
} from './store.js';

/** One call of `compile`. Only a fatbin has more than one task, and they share their source. */
interface Build {
  readonly pipeline: Pipeline;
  readonly target: string;
  readonly tasks: Tasks;
}

/** A library's path and full version. Where the driver links in place of nvJitLink, the driver's. */
function identityOf(tool: Tool, { tasks }: Build): string {
  const isReplaced = tool === 'nvJitLink' && tasks[0].options.backend === 'driver';
  const own = isReplaced ? undefined : unlessMissing(() => libraryOf(tool));
  const library = own ?? (tool === 'nvJitLink' ? findDriver() : undefined);
  return `${library?.path} ${library?.version}`;
}

/** A task without its source, as JSON that does not depend on the order of the options. */
function canonical({ name, path, arch, target, nameExpressions, options }: Task): string {
  const given = rowsIn(options).map(([option]) => [
    option,
    option === 'extraSources'
      ? Object.entries(options.extraSources ?? {}).map(([each, module]) => [each, hashOf(module)])
      : options[option],
  ]);
  const task = { name, path, arch, target, nameExpressions, options: given };
  return JSON.stringify(task satisfies Record<Exclude<keyof Task, 'source' | 'record'>, unknown>);
}

let ownVersion: string | undefined;

/** Builds from git all have one version number, but this file's name has a hash of all the code that it can load. */
function readOwnVersion(): string {
  // One source gives other code where `long` or `char` differ, and platforms may share a store.
  return `${coreVersion()} ${process.platform}-${process.arch} ${basename(import.meta.url)}`;
}

/** Covers what is known before the compile. The entry's record covers the rest. */
function keyOf(build: Build): string {
  const { pipeline, target, tasks } = build;
  const tools = target === 'fatbin' ? [...pipeline.tools, 'nvFatbin' as const] : pipeline.tools;
  const { source } = tasks[0];
  // NUL separates the parts, since none of them can contain one.
  let text = `${ownVersion}\0${pipeline.backend}\0${target}\0`;
  text += `${pipeline.searchPaths?.(tasks[0]).join('\n')}\0`;
  for (const tool of tools) text += `${identityOf(tool, build)}\0`;
  for (const task of tasks) text += canonical(task);
  text += `\0${appendedFlags().join(' ')}\0`;
  return hashOf(text + (typeof source === 'string' ? source : `\0${hashOf(source)}`));
}

/**
 * The first result for a key is kept under that key, with its record. If the machine differs from
 * that record, the differences lead to a second key. So each version of a header keeps its result.
 */
function* lookUp(store: CacheStore, key: string): Steps<{ key: string; hit?: Hit }> {
  const first = yield* findIn(store, key, key);
  if (!first) return { key };
  const changes = yield* changesSince(first.record);
  if (changes.length === 0) return { key, hit: first };
  const otherKey = hashOf([key, ...changes].join('\0'));
  const other = yield* findIn(store, otherKey, key);
  const isCurrent = other && (yield* changesSince(other.record)).length === 0;
  return isCurrent ? { key: otherKey, hit: other } : { key: otherKey };
}

function* storesFor(cache: unknown, { options }: Task): Steps<Stores> {
  if (cache === undefined) {
    const disk = yield* defaultCacheFor(options);
    return disk ? [() => silenced(disk)] : [];
  }
  const stores = storesOf(cache);
  if (stores.length > 0) refuseReports(options, 'a cache hit has none');
  return stores;
}

/** Compiles only if no store has the result. A hit is copied to the stores that missed. */
export function* compileCached(
  cache: unknown,
  build: Build,
  compile: (tasks: Tasks) => Steps<CodeParts>,
): Steps<CodeParts> {
  const { pipeline, tasks } = build;
  const stores = yield* storesFor(cache, tasks[0]);
  if (stores.length === 0) return yield* compile(tasks);

  ownVersion ??= readOwnVersion();
  const key = keyOf(build);
  const missed: [CacheStore, string][] = [];
  for (const open of stores) {
    const store = open();
    const { key: place, hit } = yield* lookUp(store, key);
    if (hit) {
      for (const nearer of missed) yield* writeTo(...nearer, hit.entry);
      return hit.parts;
    }
    missed.push([store, place]);
  }

  const record = new DiskRecord();
  const { debug, lineinfo, extraFlags } = tasks[0].options;
  // Debug information names the working folder, and a flag may have a relative path.
  if (debug || lineinfo || extraFlags) record.addWorkingFolder();
  const parts = yield* compile(tasks.map((task) => ({ ...task, record })) as Tasks);
  // The first task serves for all architectures, since a scan follows every branch of an `#if`.
  if (pipeline.recordFiles && !record.isListed) yield* pipeline.recordFiles(tasks[0], record);
  if (record.unreliable) {
    const problem = `this compile is not cached, since ${record.unreliable}`;
    return cache === undefined ? parts : { ...parts, log: warning(problem) + parts.log };
  }
  const stored = yield* record.finish();
  if (!stored) return parts;
  const entry = writeEntry(key, parts, stored);
  for (const place of missed) yield* writeTo(...place, entry);
  return parts;
}
