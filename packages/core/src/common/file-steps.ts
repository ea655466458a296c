// The file system as steps, so that one generator uses it with or without blocking.

import * as fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from './errors.js';
import { platform } from './platform/index.js';
import { sleepSync } from './sleep.js';
import { ignoreErrors, perform, type Step, type Steps } from './steps.js';
import { delay } from './timers.js';

export function either<T>(block: () => T, start: Step<T>['start']): Steps<T> {
  return perform({ block, start });
}

/** About a second in all. */
const retryMilliseconds = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512];

/** Windows refuses to replace a file that is open, and to open one that is being replaced. */
export function* retryWhileInUse<T>(attempt: () => Steps<T>): Steps<T> {
  for (const milliseconds of retryMilliseconds) {
    try {
      return yield* attempt();
    } catch (error) {
      if (!hasCode(error, ...platform.fileInUseCodes)) throw error;
    }
    yield* either(
      () => sleepSync(milliseconds),
      () => delay(milliseconds),
    );
  }
  return yield* attempt();
}

export function openFile(path: string, flags: fs.OpenMode, mode?: number): Steps<number> {
  return either(
    () => fs.openSync(path, flags, mode),
    () => promisify(fs.open)(path, flags, mode),
  );
}

export function closeFile(descriptor: number): Steps<void> {
  return perform({
    block: () => fs.closeSync(descriptor),
    start: () => promisify(fs.close)(descriptor),
    isCleanUp: true,
  });
}

/** Writes all of `data` after what has been written so far. */
export function writeToFile(descriptor: number, data: string | Uint8Array): Steps<void> {
  return either(
    () => fs.writeFileSync(descriptor, data),
    () => promisify(fs.writeFile)(descriptor, data),
  );
}

export function readFile(path: string): Steps<Buffer> {
  return either<Buffer>(
    () => fs.readFileSync(path),
    () => fs.promises.readFile(path),
  );
}

export function listFolder(path: string): Steps<string[]> {
  return either(
    () => fs.readdirSync(path),
    () => fs.promises.readdir(path),
  );
}

export function statFile(path: string): Steps<fs.Stats> {
  return retryWhileInUse(() =>
    either(
      () => fs.statSync(path),
      () => fs.promises.stat(path),
    ),
  );
}

export function touchFile(path: string, seconds: number): Steps<void> {
  return either(
    () => fs.utimesSync(path, seconds, seconds),
    () => fs.promises.utimes(path, seconds, seconds),
  );
}

export function removeFile(path: string): Steps<void> {
  return retryWhileInUse(() =>
    either(
      () => fs.unlinkSync(path),
      () => fs.promises.unlink(path),
    ),
  );
}

/** Removes whatever is there, also after an abort. It retries while a dying process adds files. */
export function removeTree(path: string): Steps<void> {
  const options = { recursive: true, force: true, maxRetries: 5 };
  return perform({
    block: () => fs.rmSync(path, options),
    start: () => fs.promises.rm(path, options),
    isCleanUp: true,
  });
}

type Access = 'private' | 'usual';

export function* makeFolder(path: string, access: Access): Steps<void> {
  // Windows refuses to make the root of a drive, though it exists.
  if (dirname(path) === path) return;
  const options = { recursive: true, mode: access === 'private' ? 0o700 : 0o777 };
  yield* either(
    () => fs.mkdirSync(path, options),
    () => fs.promises.mkdir(path, options),
  );
}

/** Adds to a file that exists. Several processes can do so at once. */
export function appendToFile(path: string, data: Uint8Array): Steps<void> {
  const options = { flag: fs.constants.O_WRONLY | fs.constants.O_APPEND | fs.constants.O_NONBLOCK };
  return retryWhileInUse(() =>
    either(
      () => fs.writeFileSync(path, data, options as object),
      () => fs.promises.writeFile(path, data, options),
    ),
  );
}

/** Another process may have removed the file, or never have made it. */
export function unlessAbsent<T>(steps: Steps<T>): Steps<T | undefined> {
  return ignoreErrors(['ENOENT'], steps);
}

/** For a file that is not needed: whatever the system refuses gives undefined. */
export function* unlessRefused<T>(steps: Steps<T>): Steps<T | undefined> {
  try {
    return yield* steps;
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) return undefined;
    throw error;
  }
}

export const partialSuffix = '.partial';

/**
 * Has `write` fill a new file, and then renames that to `path`, so no reader ever sees part of it.
 * Its folder is made if need be. A failure or an abort leaves no file.
 */
export function* replaceFile(
  path: string,
  access: Access,
  write: (descriptor: number) => Steps<void>,
): Steps<void> {
  // A name has at most 255 bytes, of which the random part and the suffix take 45.
  const name = Buffer.byteLength(basename(path)) <= 210 ? basename(path) : '';
  const partial = `${dirname(path)}/${name}.${crypto.randomUUID()}${partialSuffix}`;
  yield* makeFolder(dirname(path), access);
  const descriptor = yield* openFile(partial, 'wx', access === 'private' ? 0o600 : 0o666);
  try {
    try {
      yield* write(descriptor);
    } finally {
      yield* closeFile(descriptor);
    }
    yield* retryWhileInUse(() =>
      either(
        () => fs.renameSync(partial, path),
        () => fs.promises.rename(partial, path),
      ),
    );
  } catch (error) {
    yield* removeTree(partial);
    throw error;
  }
}

/** As {@link replaceFile}. Of an iterable, each chunk is written before the next is asked for. */
export function writeWhole(
  path: string,
  data: string | Uint8Array | Iterable<string>,
  access: Access,
): Steps<void> {
  const chunks = typeof data === 'string' || ArrayBuffer.isView(data) ? [data] : data;
  return replaceFile(path, access, function* (descriptor) {
    for (const chunk of chunks) yield* writeToFile(descriptor, chunk);
  });
}
