// How the suite `compute` tells a contender what a case is, in one argument.

/** `scan`, `sort` and `topk` work along the last axis. */
export type Operation =
  | 'copy'
  | 'map'
  | 'addBias'
  | 'sum'
  | 'sumRows'
  | 'sumColumns'
  | 'argmax'
  | 'scan'
  | 'scanColumns'
  | 'sort'
  | 'argsort'
  | 'filterPadded'
  | 'filter'
  | 'bincount'
  | 'topk'
  | 'normal'
  | 'newOperator'
  | 'newPredicate'
  | 'diskCache';

export interface Problem {
  readonly name: string;
  readonly operation: Operation;
  /** `gpu` is the time between two events, and `host` that of queueing the calls. */
  readonly clock: 'gpu' | 'host';
  readonly shape: readonly number[];
}

export function formatProblem({ name, operation, clock, shape }: Problem): string {
  return [name, operation, clock, ...shape].join(' ');
}

export function parseProblem(text: string): Problem {
  const [name, operation, clock, ...extents] = text.split(' ');
  return { name, operation, clock, shape: extents.map(Number) } as Problem;
}

export function lengthOf(shape: readonly number[]): number {
  return shape.reduce((product, extent) => product * extent, 1);
}
