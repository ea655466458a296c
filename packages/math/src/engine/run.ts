// Makes `foo()` and `fooSync()` of one generator.
import { type AbortOptions, Stream } from '@cuda-ts/core';
import { checkOptions, wrongType } from '@cuda-ts/core/arguments';
import { runAsync, type Steps } from '@cuda-ts/core/steps';

/** What a function that waits checks first. `known` lists its options besides `signal`. */
export function checkCall(
  name: string,
  stream: unknown,
  options: unknown,
  known: readonly string[],
): void {
  if (!(stream instanceof Stream)) {
    const advice = 'It waits to learn whether it succeeded, which a graph cannot do';
    throw wrongType(`The first argument of ${name}`, 'a stream', stream, advice);
  }
  checkOptions(name, options, [...known, 'signal']);
  (options as AbortOptions).signal?.throwIfAborted();
}

/** An array or a matrix, or an object of them. */
function close(result: unknown): void {
  if (typeof result !== 'object' || result === null) return;
  if ('close' in result) (result as { close(): void }).close();
  else Object.values(result).forEach(close);
}

/** Runs steps that check `options` themselves. A result that comes after an abort is closed. */
export function runChecked<Result>(steps: Steps<Result>, options: AbortOptions): Promise<Result> {
  const signal: unknown = (options as AbortOptions | null)?.signal;
  return runAsync(steps, signal instanceof AbortSignal ? signal : undefined, close);
}
