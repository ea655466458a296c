import type { Readable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { LineWriter } from './line-writer.js';

/** A line is broken once this much of it is held, so that one without end cannot fill memory. */
const maxLineBytes = 2 ** 20;
/** More than a pipe holds. What comes beyond it after a process has ended is from its children. */
const maxLateBytes = 2 ** 22;
/** How long a child of an ended process may keep the pipe open. */
const lateMilliseconds = 1000;

/** Where to break a line without dividing its last UTF-8 character. */
function breakOf(line: string): number {
  const unfinished = /[\xc0-\xff][\x80-\xbf]{0,2}$/.exec(line.slice(-3));
  return line.length - (unfinished?.[0].length ?? 0);
}

/**
 * Copies a process's output in whole lines, each with a prefix, no faster than `write` takes them.
 * Resolves when the last has been given to `write`.
 */
export async function copyLines(
  source: Readable,
  prefix: string,
  write: LineWriter,
  exited: Promise<unknown>,
): Promise<void> {
  let held = '';
  let lateBytes: number | undefined;
  const writeLines = (lines: string): Promise<void> =>
    write(`${prefix}${lines.replaceAll('\n', `\n${prefix}`)}\n`);

  /** Returns the lines that `chunk` completes, without the last newline. */
  function take(chunk: string): string | undefined {
    const newline = chunk.lastIndexOf('\n');
    const text = held + chunk;
    if (newline >= 0) {
      const lines = text.slice(0, held.length + newline);
      held = chunk.slice(newline + 1);
      return lines;
    }
    held = text;
    if (text.length <= maxLineBytes) return undefined;
    const end = breakOf(text);
    held = text.slice(end);
    return text.slice(0, end);
  }

  // Latin-1 has a character for each byte, so any bytes pass unchanged.
  source.setEncoding('latin1').on('data', (chunk: string) => {
    const lines = take(chunk);
    if (lines !== undefined) {
      if (lateBytes === undefined) source.pause();
      void writeLines(lines).then(() => source.resume());
    }
    if (lateBytes !== undefined && (lateBytes += chunk.length) > maxLateBytes) source.destroy();
  });
  // An error closes the pipe too, which is all that matters here.
  const closed = new Promise((resolve) => source.on('error', () => {}).once('close', resolve));

  await exited;
  // The rest is read without waiting for `write`, so that a slow reader cannot use up the time.
  lateBytes = 0;
  source.resume();
  // Timers run before reads, and so one more turn follows, in case this thread was held up.
  const late = setTimeout(lateMilliseconds, undefined, { ref: false }).then(() => setImmediate());
  await Promise.race([closed, late]);
  source.destroy();
  if (held !== '') void writeLines(held);
}
