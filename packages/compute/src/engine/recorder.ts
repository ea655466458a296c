// Notes the steps of one call, with its arrays and numbers left open.
import {
  type DType,
  type Kernel,
  type LaunchConfig,
  StridedMemoryView,
  type WorkTarget,
} from '@cuda-ts/core';
import type { Argument, View } from './expression.js';
import { Job, plain } from './job.js';
import type { Module } from './module.js';

/** `values` are the call's arrays and numbers, and then what the steps so far have allocated. */
type Step = (job: Job, values: Argument[]) => void;

export interface Recording {
  readonly steps: readonly Step[];
  /** The place among the values of the array that is returned, or of each in an object. */
  readonly result: number | Readonly<Record<string, number>>;
}

// The steps are made out here, so that they hold on to no array.

function allocating(how: 'result' | 'temporary', shape: readonly number[], dtype: DType): Step {
  return (job, values) => values.push(job[how](shape, dtype));
}

function filling(place: number, value: unknown): Step {
  return (job, values) => job.fill(values[place] as View, value);
}

/** An argument is its constant, or else the value at its place. */
function launching(
  kernel: Kernel,
  config: LaunchConfig,
  constants: readonly unknown[],
  places: readonly number[],
): Step {
  return ({ target }, values) => {
    const args = constants.slice();
    for (let i = 0; i < places.length; i++) {
      const place = places[i] as number;
      if (place >= 0) args[i] = plain(values[place] as Argument);
    }
    target.launch(kernel, config, ...args);
  };
}

function isConstant(argument: Argument): boolean {
  if (typeof argument !== 'object' || argument === null) return true;
  return (
    argument instanceof StridedMemoryView && argument.memoryKind === 'host' && argument.readonly
  );
}

export class Recorder extends Job {
  readonly #values: Argument[];
  /** Undefined once it has done something that other values could not repeat. */
  #steps: Step[] | undefined = [];

  constructor(target: WorkTarget, values: Argument[]) {
    super(target);
    this.#values = values;
  }

  override result(shape: readonly number[], dtype: DType): View {
    this.#steps?.push(allocating('result', shape, dtype));
    return this.#added(super.result(shape, dtype));
  }

  override temporary(shape: readonly number[], dtype: DType): View {
    this.#steps?.push(allocating('temporary', shape, dtype));
    return this.#added(super.temporary(shape, dtype));
  }

  override copy(source: View, destination: View): void {
    this.#steps = undefined;
    super.copy(source, destination);
  }

  override fill(destination: View, value: unknown): void {
    const step = filling(this.#placeOf(destination), value);
    this.#steps?.push(step);
    super.fill(destination, value);
  }

  override launch(
    module: Module,
    name: string,
    config: LaunchConfig,
    args: readonly Argument[],
    output?: View,
  ): void {
    super.launch(module, name, config, args, output);
    const constants = args.map((each) => (isConstant(each) ? each : null));
    const places = args.map((each) => (isConstant(each) ? -1 : this.#placeOf(each)));
    this.#steps?.push(
      launching(module.kernel(this.target.device, name), config, constants, places),
    );
  }

  /** `returned` is an array, or an object of them. */
  finish(returned: View | Record<string, View>): Recording | undefined {
    const result =
      returned instanceof StridedMemoryView
        ? this.#placeOf(returned)
        : Object.fromEntries(
            Object.entries(returned).map(([key, each]) => [key, this.#placeOf(each)]),
          );
    return this.#steps && { steps: this.#steps, result };
  }

  #added(array: View): View {
    this.#values.push(array);
    return array;
  }

  #placeOf(value: Argument): number {
    const place = this.#values.indexOf(value);
    // Such as a slice, or the strides of a layout.
    if (place < 0) this.#steps = undefined;
    return place;
  }
}

export function replay(
  target: WorkTarget,
  { steps, result }: Recording,
  values: Argument[],
): unknown {
  const job = new Job(target);
  let hasFailed = true;
  try {
    for (let i = 0; i < steps.length; i++) (steps[i] as Step)(job, values);
    hasFailed = false;
  } finally {
    job.end(hasFailed);
  }
  if (typeof result === 'number') return values[result];
  const arrays: Record<string, unknown> = {};
  for (const key in result) arrays[key] = values[result[key] as number];
  return arrays;
}
