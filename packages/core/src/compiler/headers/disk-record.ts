import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hashOf } from '../../common/digest.js';
import { readFile, unlessRefused } from '../../common/file-steps.js';
import { breathe, type Steps, together } from '../../common/steps.js';

export const filesAtOnce = 16;
const statsBetweenTurns = 256;

/** A file's inode, size and change time. Undefined if there is no such file. */
export function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
  } catch {
    // Such as a file in place of a folder, which NVRTC skips too.
    return undefined;
  }
}

/** A header that cannot be read counts as empty. NVRTC reports it if it is really included. */
export function* readHeader(path: string): Steps<Buffer> {
  return (yield* unlessRefused(readFile(path))) ?? Buffer.alloc(0);
}

function resolvesTo(folder: string, real: string): boolean {
  try {
    return realpathSync.native(folder) === real;
  } catch {
    return false;
  }
}

/** What one scan saw on disk. While that is unchanged, another scan would give the same result. */
export class DiskRecord {
  /** Of the user's files, since a stamp can miss an edit within one tick of the file system's clock. */
  readonly digests = new Map<string, string>();
  /** Of every path that was tried, whether it exists or not. */
  readonly #stamps = new Map<string, string | undefined>();
  readonly #realFolders = new Map<string, string>();

  /**
   * The file's path through its real folder, if it exists. A symbolic link to the file itself is not
   * resolved, because `#include "x"` looks beside the link.
   */
  find(path: string): string | undefined {
    if (!this.#stamps.has(path)) this.#stamps.set(path, stampOf(path));
    if (!this.#stamps.get(path)) return undefined;
    const folder = dirname(path);
    const real = this.#realFolders.get(folder) ?? realpathSync.native(folder);
    this.#realFolders.set(folder, real);
    return join(real, basename(path));
  }

  *isCurrent(): Steps<boolean> {
    let count = 0;
    for (const [path, stamp] of this.#stamps) {
      if (stampOf(path) !== stamp) return false;
      if (++count % statsBetweenTurns === 0) yield* breathe();
    }
    for (const [folder, real] of this.#realFolders) if (!resolvesTo(folder, real)) return false;
    for (const files = [...this.digests]; files.length > 0;) {
      const batch = files.splice(0, filesAtOnce);
      const contents = yield* together(batch.map(([path]) => readHeader(path)));
      if (contents.some((bytes, i) => hashOf(bytes) !== batch[i]?.[1])) return false;
    }
    return true;
  }
}
