// Checks the options of a public function, and then runs its steps. A generator starts only when it
// is run, so its own checks of the arguments come second, and reject rather than throw.
import { type AbortOptions, checkOptions } from '../common/checks.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';

export async function runChecked<T>(
  what: string,
  steps: Steps<T>,
  options: AbortOptions,
  known: readonly string[] = [],
  discard?: (result: T) => void,
): Promise<T> {
  checkOptions(what, options, [...known, 'signal']);
  return await runAsync(steps, options.signal, discard);
}

export function runCheckedSync<T>(
  what: string,
  steps: Steps<T>,
  options: object,
  known: readonly string[],
): T {
  checkOptions(what, options, known);
  return runSync(steps);
}
