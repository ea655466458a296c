import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { wrongValue } from '../common/errors.js';
import {
  either,
  replaceFile,
  statFile,
  unlessAbsent,
  unlessRefused,
  writeToFile,
} from '../common/file-steps.js';
import type { Steps } from '../common/steps.js';

const [fchmod, fdatasync] = [promisify(fs.fchmod), promisify(fs.fdatasync)];

/** The file behind any symbolic links, which are to stay links. */
function realPath(path: string): Steps<string> {
  return either(
    () => fs.realpathSync.native(path),
    () => fs.promises.realpath(path),
  );
}

/** Writes a header and what `writeData` appends, and only then puts the file in place of any other. */
export function* writeOutputFile(
  path: string,
  header: Uint8Array,
  writeData: (append: (bytes: Uint8Array) => Steps<void>) => Steps<void>,
): Steps<void> {
  const old = yield* unlessAbsent(statFile(path));
  if (old && !old.isFile()) {
    throw wrongValue('path', 'that of a regular file, and of no folder, pipe or device', path);
  }
  yield* replaceFile(old ? yield* realPath(path) : path, 'usual', function* (descriptor) {
    if (old) {
      const mode = old.mode & 0o777;
      // Some file systems have no permissions to set.
      yield* unlessRefused(
        either(
          () => fs.fchmodSync(descriptor, mode),
          () => fchmod(descriptor, mode),
        ),
      );
    }
    yield* writeToFile(descriptor, header);
    yield* writeData((bytes) => writeToFile(descriptor, bytes));
    // Otherwise a power failure could keep the rename and lose the contents.
    yield* either(
      () => fs.fdatasyncSync(descriptor),
      () => fdatasync(descriptor),
    );
  });
}
