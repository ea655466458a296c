// The ways to time calls that each make something. Each gives what the last call made.
import { stream } from './gpu.js';

export interface Work<Made> {
  readonly call: () => Made;
  readonly close: (made: Awaited<Made>) => void;
}

type Timed<Made> = [nanoseconds: number, Made];

function queue<Made>({ call, close }: Work<Made>, calls: number): Made {
  for (let i = 1; i < calls; i++) close(call() as Awaited<Made>);
  return call();
}

/** The host's time to queue the calls. */
export function onHost<Made>(work: Work<Made>, calls: number): Timed<Made> {
  const start = performance.now();
  const made = queue(work, calls);
  return [1e6 * (performance.now() - start), made];
}

/** The time between two events. */
export function onGpu<Made>(work: Work<Made>, calls: number): Timed<Made> {
  // The first keeps the GPU busy while the timed ones are queued.
  work.close(work.call() as Awaited<Made>);
  using start = stream.record();
  const made = queue(work, calls);
  using end = stream.record();
  stream.sync();
  return [1e6 * end.elapsedSince(start), made];
}

/** The host's time to await one call after another, until the GPU has finished. */
export async function toEnd<Made>(
  { call, close }: Work<Made>,
  calls: number,
): Promise<Timed<Awaited<Made>>> {
  stream.sync();
  const start = performance.now();
  for (let i = 1; i < calls; i++) close(await call());
  const made = await call();
  stream.sync();
  return [1e6 * (performance.now() - start), made];
}
