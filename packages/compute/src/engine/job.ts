// One call of a function: the work that it queues, and the memory that it allocates.
import {
  type AbortOptions,
  type DeviceArray,
  type DType,
  type LaunchConfig,
  StridedMemoryView,
  type WorkTarget,
} from '@cuda-ts/core';
import { checkOptions, checkTarget, wrongValue } from '@cuda-ts/core/arguments';
import { elementOf } from './element.js';
import { type Argument, Scalar, type View } from './expression.js';
import type { Module } from './module.js';

export function plain(argument: Argument): unknown {
  return argument instanceof Scalar ? argument.value : argument;
}

function isStrided(argument: Argument): argument is View {
  return (
    argument instanceof StridedMemoryView &&
    argument.memoryKind !== 'host' &&
    !argument.isContiguous()
  );
}

const asOutput = { output: true };

export class Job {
  readonly target: WorkTarget;
  readonly #results: DeviceArray[] = [];
  readonly #temporaries: DeviceArray[] = [];
  signal: AbortSignal | undefined;

  constructor(target: WorkTarget) {
    this.target = target;
  }

  /** Checks the options' names, and the signal. */
  begin(name: string, options: AbortOptions, known: readonly string[]): void {
    checkOptions(name, options, known);
    this.signal = options.signal;
    this.signal?.throwIfAborted();
  }

  /** An array for the caller, which is closed if the call throws. */
  result(shape: readonly number[], dtype: DType): View {
    const array = this.target.empty(shape, dtype, asOutput);
    this.#results.push(array);
    return array;
  }

  /** An array that is closed when the call ends, and freed once its work is over. */
  temporary(shape: readonly number[], dtype: DType): View {
    const array = this.target.empty(shape, dtype, asOutput);
    this.#temporaries.push(array);
    return array;
  }

  /** Temporary bytes, or null for none. */
  scratch(byteLength: number): View | null {
    return byteLength === 0 ? null : this.temporary([Math.ceil(byteLength / 4)], 'uint32');
  }

  /** The same, set to zero each time that the work runs. */
  zeroedScratch(byteLength: number): View | null {
    const memory = this.scratch(byteLength);
    if (memory) this.fill(memory, 0);
    return memory;
  }

  copy(source: View, destination: View): void {
    this.target.copy(source, destination);
  }

  fill(destination: View, value: unknown): void {
    this.target.fill(destination, value);
  }

  /** A view with gaps passes as the address of its first element. Only `output` is written so. */
  launch(
    module: Module,
    name: string,
    config: LaunchConfig,
    args: readonly Argument[],
    output?: View,
  ): void {
    const { target } = this;
    const kernel = module.kernel(target.device, name);
    if (!args.some(isStrided)) return target.launch(kernel, config, ...args.map(plain));
    target.enqueue((scope) => {
      const addressOf = (view: View): bigint => {
        const address = scope[view === output ? 'write' : 'read'](view, { strided: true });
        const { alignment } = elementOf(view.dtype);
        if (address % BigInt(alignment) === 0n) return address;
        throw wrongValue('An array', `aligned to ${alignment} bytes`, view);
      };
      target.launch(
        kernel,
        config,
        ...args.map((each) => (isStrided(each) ? addressOf(each) : plain(each))),
      );
    });
  }

  end(hasFailed: boolean): void {
    for (const array of this.#temporaries) array.close();
    if (hasFailed) for (const array of this.#results) array.close();
  }
}

/** The names of a function's options. Each takes a signal, since its `prepare` does. */
export function optionNames(...names: readonly string[]): readonly string[] {
  return [...names, 'signal'];
}

/** Runs the body of a public function. `target` may be a job of another kind, as from `prepare`. */
export function run<Result>(
  name: string,
  target: WorkTarget,
  options: AbortOptions,
  known: readonly string[],
  body: (job: Job) => unknown,
): Result {
  const job = target instanceof Job ? target : new Job(checkTarget(name, target));
  job.begin(name, options, known);
  let hasFailed = true;
  try {
    const result = body(job);
    hasFailed = false;
    return result as Result;
  } finally {
    job.end(hasFailed);
  }
}
