import * as fs from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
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

/** Where any symbolic links lead, whether or not a file is there yet. They must not form a loop. */
function* followLinks(path: string): Steps<string> {
  const target = yield* unlessRefused(
    either(
      () => fs.readlinkSync(path),
      () => fs.promises.readlink(path),
    ),
  );
  if (target === undefined) return path;
  // resolve() would take '..' the wrong way out of a folder that is a link too.
  return yield* followLinks(isAbsolute(target) ? target : `${dirname(path)}/${target}`);
}

/** Writes a header and what `writeData` appends, and only then puts the file in place of any other. */
export function* writeOutputFile(
  path: string,
  header: Uint8Array,
  writeData: (append: (bytes: Uint8Array) => Steps<void>) => Steps<void>,
): Steps<void> {
  const old = yield* unlessAbsent(statFile(path));
  if (old && !old.isFile()) {
    throw wrongValue('path', 'a regular file, not a folder, pipe or device', path);
  }
  yield* replaceFile(yield* followLinks(path), 'usual', function* (descriptor) {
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
