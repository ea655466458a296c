// The two ways to run a public function's steps. A generator starts only when it is run, so its own
// checks of the arguments come after that of the options, and reject rather than throw.
import { type AbortOptions, checkOptions } from '../common/checks.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';

export async function promised<T>(
  what: string,
  steps: Steps<T>,
  options: AbortOptions,
  known: readonly string[] = [],
  discard?: (result: T) => void,
): Promise<T> {
  checkOptions(what, options, [...known, 'signal']);
  return await runAsync(steps, options.signal, discard);
}

export function blocking<T>(
  what: string,
  steps: Steps<T>,
  options: object,
  known: readonly string[],
): T {
  checkOptions(what, options, known);
  return runSync(steps);
}
