// Working out a small call takes as long as launching it. So a call on contiguous arrays notes its
// allocations and launches, and later calls with the same types, shapes and options repeat them.
import { type AbortOptions, Stream, StridedMemoryView, type WorkTarget } from '@cuda-ts/core';
import { CppOperator } from '../cpp.js';
import { type Argument, Scalar, type View } from './expression.js';
import { type Job, run } from './job.js';
import { knownInput } from './operands.js';
import { Recorder, type Recording, replay } from './recorder.js';
import { type Branch, Tree } from './remember.js';

/** Adds an input's type and shape to the keys, and its arrays and numbers to `values`. */
function withInput(
  keys: Branch<Recording>,
  value: unknown,
  values: Argument[],
): Branch<Recording> | undefined {
  const input = knownInput(value);
  if (!input?.isDense) return undefined;
  const { form, shape, args, arrays } = input;
  for (let i = 0; i < arrays.length; i++) if ((arrays[i] as View).closed) return undefined;
  for (let i = 0; i < args.length; i++) values.push(args[i] as Argument);
  let branch = keys.at(form).at(shape.length);
  for (let i = 0; i < shape.length; i++) branch = branch.at(shape[i]);
  return branch;
}

/** `into` must be apart from each input, or be that very view. */
function withInto(
  keys: Branch<Recording>,
  into: unknown,
  values: Argument[],
): Branch<Recording> | undefined {
  const count = values.length;
  if (!(into instanceof StridedMemoryView) || into.readonly) return undefined;
  // In place, it is among the values already.
  let branch = withInput(keys, into, values.includes(into) ? [] : values);
  for (let i = 0; i < count && branch; i++) {
    const value = values[i];
    if (value === into) branch = branch.at(i);
    else if (value instanceof StridedMemoryView && value.overlaps(into)) return undefined;
  }
  return branch?.at(undefined);
}

/** Adds an operator or an option, if it is one that can be compared. */
function withSetting(keys: Branch<Recording>, value: unknown): Branch<Recording> | undefined {
  if (typeof value === 'function')
    return keys.at(Function).at(Function.prototype.toString.call(value));
  if (value instanceof CppOperator) return keys.at(CppOperator).at(value.source);
  return typeof value === 'object' || Object.is(value, -0) ? undefined : keys.at(value);
}

const recordings = new Tree<Recording>();

/** What decides a call's work. */
export interface Call {
  readonly name: string;
  /** Arrays and lazies, and for `map` also `Scalar`s. */
  readonly inputs: readonly unknown[];
  /** Any other argument, such as an operator. */
  readonly setting?: unknown;
  /** Tells apart the forms of one function. */
  readonly variant?: unknown;
  readonly options: AbortOptions;
  readonly known: readonly string[];
}

/** Undefined for a call that must be worked out each time, which any with a bad argument is. */
function keysOf(
  { device }: Stream,
  { name, inputs, setting, variant, options }: Call,
  values: Argument[],
): Branch<Recording> | undefined {
  if (options?.constructor !== Object) return undefined;
  let keys = withSetting(
    recordings.root.at(name).at(variant).at(device).at(inputs.length),
    setting,
  );
  for (let i = 0; i < inputs.length && keys; i++) {
    const input = inputs[i];
    if (input instanceof Scalar) values.push(input);
    keys = input instanceof Scalar ? keys.at(input.form) : withInput(keys, input, values);
  }
  for (const key in options) {
    if (!keys) break;
    const value = (options as Record<string, unknown>)[key];
    keys =
      key === 'into' && value !== undefined
        ? withInto(keys.at(key), value, values)
        : withSetting(keys.at(key), value);
  }
  return keys;
}

/** As `run`, for a function whose work follows from `call` alone. */
export function runOrReplay<Result>(
  target: WorkTarget,
  call: Call,
  body: (job: Job) => unknown,
): Result {
  const values: Argument[] = [];
  const keys = target instanceof Stream ? keysOf(target, call, values) : undefined;
  if (keys?.value) return replay(target, keys.value, values) as Result;
  const { name, options, known } = call;
  // An input that is given twice could not be told from itself.
  if (!keys || new Set(values).size < values.length) return run(name, target, options, known, body);
  const recorder = new Recorder(target, values);
  const result = run<Result>(name, recorder as unknown as WorkTarget, options, known, body);
  keys.value = recorder.finish(result as View);
  return result;
}
