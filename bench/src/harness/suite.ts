/** The libraries that people would use instead. C and CUB are limits, and no peers. */
export const peers = [
  'cuda.bindings',
  'cuda.core',
  'cuda.pathfinder',
  'CuPy',
  'PyTorch',
  'koffi',
] as const;

/** In a target, this stands for whichever peer was fastest. */
export const bestPeer = 'the best peer';

export const ours = 'cuda-ts';

/** The sum of a result's elements with a fixed, random sign for each place, and its 2-norm. */
export type Sketch = readonly [sum: number, norm: number];

/** One batch of a case. */
export interface Batch {
  /** For one call: nanoseconds, or bytes if the case's unit is MiB. */
  readonly cost: number;
  /** How many calls were shown, after the clock had stopped, to have done their work. */
  readonly confirmed: number;
  /** A hash of the result, on which all of a case's batches and contenders must agree. */
  readonly digest?: number;
  /** For a result that each library rounds in its own way. These must be close. */
  readonly sketch?: Sketch;
  /** A figure of which the worst is kept: the event loop's longest stall, in milliseconds. */
  readonly stall?: number;
}

/** One way of doing some of a suite's cases. */
export interface Contender {
  readonly name: string;
  readonly version: string | undefined;
  readonly cases: readonly string[];
  run(name: string, calls: number): Promise<Batch>;
  close(): Promise<void>;
}

/** A contender with no process to keep: each case is a function that runs one batch. */
export function localContender(
  name: string,
  cases: Record<string, () => Batch>,
  version?: string,
): Contender {
  return {
    name,
    version,
    cases: Object.keys(cases),
    run: (each) => Promise.resolve((cases[each] as () => Batch)()),
    close: () => Promise.resolve(),
  };
}

/** Our cost may be at most `times` that of a contender, or that plus `plus` nanoseconds. */
export type Target = { readonly of: string } & (
  { readonly times: number } | { readonly plus: number }
);

export interface Case {
  readonly name: string;
  readonly title: string;
  /** A contender that lacks this case runs that one, which is the same work for it. */
  readonly variantOf?: string;
  /** How costs are shown. A rate needs `byteLength`. */
  readonly unit: 'ns' | 'µs' | 'ms' | 'GB/s' | 'MiB';
  readonly byteLength?: number;
  readonly calls: number;
  /** V8 takes some 15,000 calls to optimize a small function. */
  readonly warmUpBatches: number;
  readonly timedBatches: number;
  /**
   * For batches so short that waking up would count: a turn is then one batch that warms the
   * processor's caches, and this many that are timed.
   */
  readonly batchesPerTurn?: number;
  /** Unless one of them is about the best peer, there is another: no peer is faster. */
  readonly targets?: readonly Target[];
}

export interface Suite {
  readonly name: string;
  readonly title: string;
  readonly needsGpu: boolean;
  /** Names a library that it needs and this machine does not have. */
  lacks?(): string | undefined;
  readonly cases: readonly Case[];
  /** Ratios are to the first of them that has the case. Undefined stands for one not installed. */
  start(cases: readonly Case[]): Promise<Contender | undefined>[];
}
