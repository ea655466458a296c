import { closeSync, constants, futimesSync, openSync, readSync } from 'node:fs';
import { hasCode } from '../../common/errors.js';
import { readFile, touchFile, unlessAbsent, unlessRefused } from '../../common/file-steps.js';
import type { Steps } from '../../common/steps.js';

/** Reading this much holds the event loop for less time than handing the work to Node's pool. */
const smallByteLength = 64 * 1024;

let scratch: Buffer | undefined;

function readIfSmall(path: string, seconds: number): Buffer | undefined {
  // Opening a pipe would otherwise hold the event loop until it had a writer.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    scratch ??= Buffer.allocUnsafeSlow(smallByteLength);
    let [length, more] = [0, 0];
    while ((more = readSync(file, scratch, length, smallByteLength - length, length)) > 0) {
      if ((length += more) === smallByteLength) return undefined;
    }
    try {
      futimesSync(file, seconds, seconds);
    } catch {
      // A cache that is read-only still serves.
    }
    const bytes = Buffer.allocUnsafeSlow(length);
    scratch.copy(bytes);
    return bytes;
  } finally {
    closeSync(file);
  }
}

/** A file's bytes, unless it is absent. Its time is set to `seconds`, if that is allowed. */
export function* readAndTouch(path: string, seconds: number): Steps<Buffer | undefined> {
  try {
    const small = readIfSmall(path, seconds);
    if (small) return small;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
  const bytes = yield* unlessAbsent(readFile(path));
  if (bytes) yield* unlessRefused(touchFile(path, seconds));
  return bytes;
}
