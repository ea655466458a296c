import { closeSync, constants, futimesSync, openSync, readFileSync } from 'node:fs';
import { unlessAbsent } from '../../common/file-steps.js';
import { perform, type Steps } from '../../common/steps.js';

/** Opening a pipe would otherwise last until it had a writer. */
const flags = constants.O_RDONLY | constants.O_NONBLOCK;

function readBlocking(path: string, seconds: number): Buffer {
  const file = openSync(path, flags);
  try {
    const bytes = readFileSync(file);
    try {
      futimesSync(file, seconds, seconds);
    } catch {
      // A cache that is read-only still serves.
    }
    return bytes;
  } finally {
    closeSync(file);
  }
}

async function read(path: string, seconds: number): Promise<Buffer> {
  const file = await process.getBuiltinModule('node:fs/promises').open(path, flags);
  try {
    const touched = file.utimes(seconds, seconds).catch(() => undefined);
    return (await Promise.all([file.readFile(), touched]))[0];
  } finally {
    await file.close();
  }
}

/** A file's bytes, unless it is absent. Its time is set to `seconds`, if that is allowed. */
export function readAndTouch(path: string, seconds: number): Steps<Buffer | undefined> {
  return unlessAbsent(
    perform({ block: () => readBlocking(path, seconds), start: () => read(path, seconds) }),
  );
}
