import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { withCode } from '../common/errors.js';
import { closeFile, either, openFile } from '../common/file-steps.js';
import type { Steps } from '../common/steps.js';
import { HeaderError } from './errors.js';
import { otherFormatOf } from './other-formats.js';

export type Format = '.npy' | 'safetensors';

const [read, fstat] = [promisify(fs.read), promisify(fs.fstat)];

/** Enough to tell a file's format, and usually its whole header. */
const startBytes = 4096;

/** An open file that is expected to have a format. Its errors name both. */
export class InputFile {
  readonly path: string;
  size = 0;
  /** Its first bytes. */
  start = Buffer.alloc(0);
  readonly #format: Format;
  readonly #descriptor: number;

  private constructor(path: string, format: Format, descriptor: number) {
    this.path = path;
    this.#format = format;
    this.#descriptor = descriptor;
  }

  /** The file is open until `work` ends. */
  static *open<T>(path: string, format: Format, work: (file: InputFile) => Steps<T>): Steps<T> {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const descriptor = yield* openFile(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      const file = new InputFile(path, format, descriptor);
      const stats = yield* either(
        () => fs.fstatSync(descriptor),
        () => fstat(descriptor),
      );
      if (stats.isDirectory()) throw file.invalid('it is a folder');
      if (!stats.isFile()) throw file.invalid('it is a pipe or a device, not a regular file');
      if (stats.size === 0) throw file.invalid('it is empty');
      file.size = stats.size;
      file.start = yield* file.read(0, Math.min(stats.size, startBytes));
      return yield* work(file);
    } finally {
      yield* closeFile(descriptor);
    }
  }

  invalid(reason: string): Error {
    const message = `'${this.path}' is not a valid ${this.#format} file: ${reason}`;
    return withCode('ERR_INVALID_FILE', new Error(message));
  }

  /** For a file that does not begin as it should. It names the format that it has, if it can. */
  unrecognized(reason: string): Error {
    return this.invalid(otherFormatOf(this.start, this.#format) ?? reason);
  }

  /** Throws unless the file has `end` bytes, which `what` needs. */
  checkReaches(what: string, end: number): void {
    if (end <= this.size) return;
    throw this.invalid(`it is truncated. ${what} ends at byte ${end}, and it has ${this.size}`);
  }

  /** Runs a parser, and turns its `HeaderError` into an error about this file. */
  parse<T>(parser: () => T): T {
    try {
      return parser();
    } catch (error) {
      throw error instanceof HeaderError ? this.invalid(error.message) : error;
    }
  }

  *read(position: number, length: number): Steps<Buffer<ArrayBuffer>> {
    const end = position + length;
    if (end <= this.start.length) return this.start.subarray(position, end);
    const bytes = Buffer.alloc(length);
    yield* this.readInto(bytes, position);
    return bytes;
  }

  *readInto(bytes: Uint8Array, position: number): Steps<void> {
    for (let done = 0; done < bytes.length;) {
      const args = [this.#descriptor, bytes, done, bytes.length - done, position + done] as const;
      const count = yield* either(
        () => fs.readSync(...args),
        async () => (await read(...args)).bytesRead,
      );
      if (count === 0) throw this.invalid('it was truncated while it was being read');
      done += count;
    }
  }
}
