import { InstallError } from './errors.js';
import type { InstallProgress } from './types.js';

const CLEAR_LINE = '\r\x1b[K';

/**
 * Runs an install and shows its progress on stderr. The output of conda or pip takes one line of a
 * terminal, which is overwritten, and is printed in full only if the install fails.
 * @internal
 */
export async function withProgressLine<T>(
  install: (onProgress: (progress: InstallProgress) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  const canOverwrite = stderr.isTTY && process.env.TERM !== 'dumb';
  const log: string[] = [];
  const showStatus = (text: string): void => {
    // A line that wraps could not be overwritten.
    if (canOverwrite) stderr.write(CLEAR_LINE + text.slice(0, (stderr.columns || 80) - 1));
  };
  const print = (line: string): void => {
    showStatus('');
    stderr.write(`${line}\n`);
  };
  try {
    return await install(({ message, isWarning, isDetail }) => {
      if (!isDetail) return print(isWarning ? `Warning: ${message}` : message);
      log.push(message);
      showStatus(`  ${message}`);
    });
  } catch (error) {
    if (error instanceof InstallError) {
      // The error's message has the end of the log, and the caller prints that.
      const quoted = new Set(error.message.split('\n').map((line) => line.trim()));
      for (const line of log) if (!quoted.has(line)) print(`  ${line}`);
    }
    throw error;
  } finally {
    if (log.length > 0) showStatus('');
  }
}
