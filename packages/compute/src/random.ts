import { getRandomValues } from 'node:crypto';
import {
  type AbortOptions,
  type Device,
  type DeviceArray,
  type Shape,
  Stream,
  type StridedMemoryView,
  type WorkTarget,
} from '@cuda-ts/core';
import { checkInteger, checkShape, outOfRange } from '@cuda-ts/core/arguments';
import { checkKind, type Element, elementOf, isInteger, limitsOf } from './engine/element.js';
import type { Argument, View } from './engine/expression.js';
import { type Job, optionNames, run } from './engine/job.js';
import { Module } from './engine/module.js';
import { checkFinite, checkWhole } from './engine/numbers.js';
import { outputOf, writeContiguous } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { remembering } from './engine/remember.js';
import type { FloatName, IntegerName, IntoOptions, Output } from './types.js';

/** Options of {@link Random.uniform}. */
export interface UniformOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The least value: 0 by default. */
  readonly low?: number | undefined;
  /** What all values are below: 1 by default. */
  readonly high?: number | undefined;
}

/** Options of {@link Random.normal}. */
export interface NormalOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** 0 by default. */
  readonly mean?: number | undefined;
  /** The standard deviation: 1 by default. */
  readonly std?: number | undefined;
}

/** Options of {@link Random.integers}. */
export interface IntegersOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The least value: 0 by default. */
  readonly low?: number | bigint | undefined;
  /** What all values are below. */
  readonly high: number | bigint;
}

const threads = 256;
const packs = 8;
const modules = remembering<Module>();

/** The values that Philox's 128 bits give. An integer takes twice the bits of a float. */
function packOf(element: Element): number {
  return (isInteger(element) ? 8 : 16) / Math.max(element.size, 4);
}

function moduleFor(element: Element): Module {
  return modules([element], () => {
    const definitions = `using Number = ${element.cpp};\n#define IS_FLOAT ${Number(!isInteger(element))}\n`;
    return new Module({
      files: ['random.cu'],
      constants: { threads, packs, pack: packOf(element) },
      definitions,
    });
  });
}

/** The bits of each one's fraction, and its greatest exponent. */
const floatFormats: Readonly<Record<string, readonly [number, number]>> = {
  float16: [10, 15],
  bfloat16: [7, 127],
  float32: [23, 127],
  float64: [52, 1023],
};

/** The least value of a float dtype that is not below `value`. */
function roundUp(value: number, { key }: Element): number {
  if (key === 'float64') return value;
  const [bits, greatest] = floatFormats[key] as [number, number];
  const spacing = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), 1 - greatest) - bits);
  return Math.ceil(value / spacing) * spacing;
}

function checkFloat(what: string, value: unknown, { key }: Element): number {
  const checked = checkFinite(what, value);
  const [bits, greatest] = floatFormats[key] as [number, number];
  if (Math.abs(checked) > (2 - 2 ** -bits) * 2 ** greatest)
    throw outOfRange(what, `finite as a ${key}`, value);
  return checked;
}

const idleStreams = new WeakMap<Device, Stream>();

/** Zeroed once, on a stream of our own, since any of the user's may be the one that is being captured. */
function newCounter(device: Device): DeviceArray {
  if (!idleStreams.has(device)) idleStreams.set(device, device.createStream());
  return (idleStreams.get(device) as Stream).zeros([], 'uint64');
}

const rangeOptions = optionNames('low', 'high', 'into');
const normalOptions = optionNames('mean', 'std', 'into');

const prepareModule = preparing((target, dtype: FloatName | IntegerName, options: AbortOptions) =>
  run('prepare', target, options, optionNames(), (job) => {
    const element = elementOf(dtype);
    if (!isInteger(element)) checkKind('dtype', element, 'float', 'An integer dtype will also do');
    job.launch(moduleFor(element), 'count_run', { grid: 0, block: 1 }, []);
  }),
);

/**
 * Random numbers from Philox4x32-10. A value depends only on the seed and on its position among the
 * values that have been drawn, never on the GPU. They are not for secrets.
 * @example
 * ```ts
 * const noise = new Random(42).normal(stream, [1024], 'float32');
 * ```
 * @see docs/algorithms.md
 */
export class Random {
  /** The one that was given, or else one from the system. */
  readonly seed: bigint;
  #position = 0;

  /** `seed` is a whole number from 0 to 2^64 - 1. */
  constructor(seed?: number | bigint) {
    this.seed =
      seed === undefined
        ? (getRandomValues(new BigUint64Array(1))[0] as bigint)
        : checkWhole('seed', seed);
    if (BigInt.asUintN(64, this.seed) !== this.seed)
      throw outOfRange('seed', 'from 0 to 2^64 - 1', seed);
  }

  /** Compiles every distribution of a dtype, off the event loop. */
  static prepare(
    this: void,
    target: WorkTarget,
    dtype: FloatName | IntegerName,
    options: AbortOptions = {},
  ): Promise<void> {
    return prepareModule(target, dtype, options);
  }

  /** The number of values that have been drawn. Set it to skip some, or to draw them again. */
  get position(): number {
    return this.#position;
  }

  /** It changes only what is drawn from now on. */
  set position(position: number) {
    this.#position = checkInteger('position', position);
  }

  /** Floats from `low` to below `high`. */
  uniform<const D extends FloatName, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    shape: Shape,
    dtype: D,
    options: UniformOptions<Into> = {},
  ): NoInfer<Output<Into, D>> {
    return run('uniform', target, options, rangeOptions, (job) => {
      const element = checkKind('dtype', elementOf(dtype), 'float', 'For integers, use integers()');
      const [low, high] = [
        checkFloat('low', options.low ?? 0, element),
        checkFloat('high', options.high ?? 1, element),
      ];
      const bounds = [roundUp(low, element), roundUp(high, element)] as const;
      if (bounds[1] <= bounds[0])
        throw outOfRange('high', `above ${bounds[0]}, the least ${element.key} from low on`, high);
      return this.#draw(job, 'uniform', shape, element, options.into, bounds);
    });
  }

  /** Floats from a normal distribution. */
  normal<const D extends FloatName, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    shape: Shape,
    dtype: D,
    options: NormalOptions<Into> = {},
  ): NoInfer<Output<Into, D>> {
    return run('normal', target, options, normalOptions, (job) => {
      const element = checkKind('dtype', elementOf(dtype), 'float');
      const [mean, std] = [
        checkFloat('mean', options.mean ?? 0, element),
        checkFloat('std', options.std ?? 1, element),
      ];
      if (std < 0) throw outOfRange('std', 'at least 0', std);
      return this.#draw(job, 'normal', shape, element, options.into, [mean, std]);
    });
  }

  /** Integers from `low` to below `high`. */
  integers<const D extends IntegerName, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    shape: Shape,
    dtype: D,
    options: IntegersOptions<Into>,
  ): NoInfer<Output<Into, D>> {
    return run('integers', target, options, rangeOptions, (job) => {
      const element = checkKind('dtype', elementOf(dtype), 'integer');
      const [low, high] = [checkWhole('low', options.low ?? 0), checkWhole('high', options.high)];
      const [least, greatest] = limitsOf(element);
      if (low < least || low > greatest)
        throw outOfRange('low', `from ${least} to ${greatest}`, options.low);
      if (high <= low || high > greatest + 1n)
        throw outOfRange('high', `from ${low + 1n} to ${greatest + 1n}`, options.high);
      const args = [low, high - low].map((value) => BigInt.asUintN(64, value));
      return this.#draw(job, 'integers', shape, element, options.into, args);
    });
  }

  #draw(
    job: Job,
    kernel: string,
    shape: Shape,
    element: Element,
    into: unknown,
    args: readonly Argument[],
  ): View {
    const output = outputOf(job, into, checkShape(shape, element.size), element);
    const [module, pack] = [moduleFor(element), packOf(element)];
    const [{ size }, position] = [output, this.#position];
    const end = checkInteger('The position after the draw', position + size);
    // A graph would otherwise repeat its values in every run. It keeps the count, which no run resets.
    const runs = job.target instanceof Stream ? null : newCounter(job.target.device);
    try {
      const grid =
        size === 0 ? 0 : Math.ceil(((position % pack) + size) / (pack * packs * threads));
      writeContiguous(job, output, [], (to) =>
        job.launch(module, kernel, { grid, block: threads }, [
          to,
          size,
          this.seed,
          position,
          runs,
          ...args,
        ]),
      );
      if (runs) job.launch(module, 'count_run', { grid: 1, block: 1 }, [runs]);
    } finally {
      runs?.close();
    }
    this.#position = end;
    return output;
  }
}
