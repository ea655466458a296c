// The headers' part in a cache key. To confirm a scan costs far less than to repeat it.
import { realpathSync } from 'node:fs';
import { breathe, type Steps, together } from '../../common/steps.js';
import { hashOf } from '../../common/digest.js';
import type { Dependencies } from '../languages/language.js';
import { mayInclude } from './directives.js';
import {
  bytesOfHeader,
  fingerprintOf,
  scanHeaders,
  type Seen,
  type Sources,
  stampOf,
} from './scan.js';
import { type Search, systemFolders } from './search.js';

const mostRemembered = 32;
const stampsBetweenTurns = 256;
const filesAtOnce = 16;

/** By a hash of what was scanned, in the order of their last use. */
const remembered = new Map<string, { seen: Seen; fingerprint: string }>();

let withoutHeaders: Dependencies | undefined;

function leadsTo(folder: string, real: string): boolean {
  try {
    return realpathSync.native(folder) === real;
  } catch {
    return false;
  }
}

/** A process can outlive it, and only a relative path then fails. */
function workingFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}

function* hasDigest(path: string, digest: string): Steps<boolean> {
  return hashOf(yield* bytesOfHeader(path)) === digest;
}

function* stillHolds({ stamps, realFolders, digests }: Seen): Steps<boolean> {
  let count = 0;
  for (const [path, stamp] of stamps) {
    if (stampOf(path) !== stamp) return false;
    if (++count % stampsBetweenTurns === 0) yield* breathe();
  }
  for (const [folder, real] of realFolders) if (!leadsTo(folder, real)) return false;
  const files = [...digests];
  while (files.length > 0) {
    const some = files.splice(0, filesAtOnce).map(([path, digest]) => hasDigest(path, digest));
    if ((yield* together(some)).includes(false)) return false;
  }
  return true;
}

export function* headerDependencies(sources: Sources, search: Search): Steps<Dependencies> {
  if (!mayInclude(sources.source) && search.preIncludes.length === 0) {
    return (withoutHeaders ??= { fingerprint: fingerprintOf({ headers: new Map() }) });
  }
  const subject = hashOf(JSON.stringify([sources, search, systemFolders(), workingFolder()]));
  let known = remembered.get(subject);
  if (!known || !(yield* stillHolds(known.seen))) {
    const scan = yield* scanHeaders(sources, search, 'all');
    if (scan.unknown) return { unknown: scan.unknown };
    known = { seen: scan.seen, fingerprint: fingerprintOf(scan) };
  }
  remembered.delete(subject);
  remembered.set(subject, known);
  for (const oldest of remembered.keys()) {
    if (remembered.size <= mostRemembered) break;
    remembered.delete(oldest);
  }
  return { fingerprint: known.fingerprint };
}
