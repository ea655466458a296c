import type { Steps } from '../../common/steps.js';
import type { Dependencies } from '../languages/language.js';
import { type CodeParts, warning } from '../parts.js';
import { writeEntry } from './entry.js';
import { type Build, keyOf } from './key.js';
import { type CacheStore, findIn, type Stores, writeTo } from './store.js';

/** The first task's serve for all architectures, since a scan follows every branch of an `#if`. */
function* dependenciesOf({ pipeline, tasks }: Build): Steps<Dependencies> {
  return pipeline.dependencies ? yield* pipeline.dependencies(tasks[0]) : { fingerprint: '' };
}

/** Runs `compiling` only if no store has its result. A hit is copied to the stores that missed. */
export function* compileCached(
  stores: Stores,
  build: Build,
  compiling: Steps<CodeParts>,
): Steps<CodeParts> {
  const before = yield* dependenciesOf(build);
  if ('unknown' in before) {
    const parts = yield* compiling;
    const problem = `this compile is not cached, since ${before.unknown} could name any header`;
    return { ...parts, log: warning(problem) + parts.log };
  }

  const key = keyOf(build, before.fingerprint);
  const missed: CacheStore[] = [];
  for (const open of stores) {
    const store = open();
    const hit = yield* findIn(store, key);
    if (hit) {
      for (const nearer of missed) yield* writeTo(nearer, key, hit.entry);
      return hit.parts;
    }
    missed.push(store);
  }

  const parts = yield* compiling;
  // If a header was edited meanwhile, there is no telling which text was compiled.
  const after = yield* dependenciesOf(build);
  if ('fingerprint' in after && after.fingerprint === before.fingerprint) {
    const entry = writeEntry(key, parts);
    for (const store of missed) yield* writeTo(store, key, entry);
  }
  return parts;
}
