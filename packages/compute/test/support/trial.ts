// Runs a call on the device and in the reference. A call is a function's name and its arguments
// after the target, with host arrays in the place of device arrays.
import * as compute from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';
import * as reference from '../reference/index.js';
import { oneIn } from '../../../../test/chance.js';
import { describeArgument, differenceOf, isOptions, typeAndShape } from './compare.js';
import { HostArray } from './host-array.js';
import { newView, read, upload } from './layouts.js';

let shared;
export const testStream = () => (shared ??= Device.get().createStream());

const withInto = `map convert concat sum product mean variance min max argmin argmax any all reduce
  scan sort argsort searchSorted bincount histogram gather gatherAlong`.split(/\s+/);

/** The calls that end with their options can be given an `into`. */
export const takesInto = (call) => withInto.includes(call[0]) && isOptions(call.at(-1));

export const functionIn = (module, name) => name.split('.').reduce((at, key) => at[key], module);

export const expectedOf = ([name, ...args]) =>
  functionIn(reference, name.replace(/Sync$/, ''))(...args);

/** The arrays of a result, by name. */
export const partsOf = (result) => (result.shape ? [['', result]] : Object.entries(result));

/** The host arrays of a call, in order. */
export function arraysOf(value) {
  if (value instanceof HostArray)
    return value.lazyArguments ? arraysOf(value.lazyArguments) : [value];
  return Array.isArray(value) || isOptions(value) ? Object.values(value).flatMap(arraysOf) : [];
}

/** Replaces each host array, however deep it lies. */
function mapArrays(value, replace) {
  if (value instanceof HostArray) {
    const { lazyArguments } = value;
    return lazyArguments ? compute.lazy(...mapArrays(lazyArguments, replace)) : replace(value);
  }
  if (Array.isArray(value)) return value.map((each) => mapArrays(each, replace));
  if (!isOptions(value)) return value;
  const entries = Object.entries(value).map(([key, each]) => [key, mapArrays(each, replace)]);
  return Object.fromEntries(entries);
}

/** A call whose arrays are on the device. Disposing of it closes them and its results. */
export class Trial {
  /** Pairs of a host array and its view, in the order of the arguments. */
  inputs = [];
  #owned = [];
  #result;
  stream;
  name;
  args;

  /** `place` may give the view for an input. Any other gets a seeded layout. */
  constructor(stream, [name, ...args], place = (_array, _index) => undefined) {
    [this.stream, this.name] = [stream, name];
    const written = args.at(-1)?.into;
    if (written) written.repeatedAxis = undefined;
    this.args = mapArrays(args, (array) => {
      const view = place(array, this.inputs.length) ?? upload(stream, array);
      this.inputs.push([array, view]);
      this.#owned.push(view.owner);
      return view;
    });
  }

  get into() {
    return this.args.at(-1)?.into;
  }

  set into(view) {
    this.args.at(-1).into = view;
    this.#owned.push(view.owner);
  }

  start(target = this.stream) {
    return (this.#result = functionIn(compute, this.name)(target, ...this.args));
  }

  async results() {
    const parts = partsOf(await this.#result);
    this.#owned.push(...parts.map(([, part]) => part.owner));
    return parts;
  }

  /** What is wrong with the result, if anything. */
  async faultAgainst(expected, { tolerance, isIntoShared = false } = {}) {
    const parts = Object.fromEntries(await this.results());
    if (this.into && parts[''] !== this.into) return 'it did not return its into';
    for (const [key, wanted] of partsOf(expected)) {
      const [is, shouldBe] = [parts[key], wanted].map(typeAndShape);
      if (is !== shouldBe) return `${key} is ${is}, and should be ${shouldBe}`;
      const { data, strayByte } = await read(this.stream, parts[key]);
      const difference = differenceOf(wanted, data, tolerance);
      if (difference) return `${key} ${difference}`;
      const stray = this.into && !isIntoShared ? strayByte() : -1;
      if (stray >= 0) return `it wrote byte ${stray} of into's buffer, which is no element's`;
    }
    return undefined;
  }

  toString() {
    const small = this.inputs.filter(([{ data }]) => data.length <= 8);
    const shown = small.map(([array]) => ` ${describeArgument(array)}`.slice(0, 120));
    return `${this.name}(${this.args.map(describeArgument).join(', ')})${shown.join('')}`;
  }

  [Symbol.dispose]() {
    for (const buffer of this.#owned) buffer.close();
  }
}

/** Gathers faults, so that one run tells how many cases fail, and which are the first. */
export class Findings {
  #cases = 0;
  #faults = [];

  async add(label, findFault) {
    this.#cases++;
    const fault = await findFault().catch((error) => `it threw ${error.code}: ${error.message}`);
    if (fault) this.#faults.push(`${String(label)}\n    ${fault.trim().slice(0, 600)}`);
  }

  expectNone() {
    if (this.#cases === 0) throw new Error('There were no cases');
    const { length } = this.#faults;
    if (length === 0) return;
    const error = new Error(
      [`${length} of ${this.#cases} cases failed:`, ...this.#faults.slice(0, 4)].join('\n  '),
    );
    // The stack would only show this file.
    throw Object.assign(error, { stack: error.message });
  }
}

async function waitFault(stream, code) {
  const error = await stream.done().catch((reason) => reason);
  if (error?.code === code && (!error || error instanceof RangeError)) return undefined;
  return `the wait gave ${error?.code} (${String(error)}), and should give ${code}`;
}

/**
 * Expects each call to give what the reference gives. A third of them write to an `into`.
 * With `rejects`, the next wait must have that code, and `isDefined` tells whether values count.
 */
export async function expectAsReference(calls, { tolerance, rejects, isDefined = true } = {}) {
  const [stream, findings] = [testStream(), new Findings()];
  for (const call of typeof calls === 'function' ? calls() : calls) {
    const expected = isDefined ? expectedOf(call) : undefined;
    using trial = new Trial(stream, call);
    if (expected && takesInto(call) && oneIn(3)) {
      trial.into = newView(stream, expected.dtype, expected.shape);
    }
    await findings.add(trial, async () => {
      await trial.start();
      await trial.results();
      const fault = await waitFault(stream, rejects);
      return fault ?? (expected && trial.faultAgainst(expected, { tolerance }));
    });
  }
  findings.expectNone();
}

export const expectRejections = (code, calls) =>
  expectAsReference(calls, { rejects: code, isDefined: false });

/** The elements of a result, which is then closed. */
export async function valuesOf(array, stream = testStream()) {
  using result = array;
  return (await read(stream, result)).data;
}
