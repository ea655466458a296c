// A call that is like an earlier one repeats its steps. It must still get its own arguments and checks.
import { lazy, map, max, sum } from '@cuda-ts/compute';
import { StridedMemoryView } from '@cuda-ts/core';
import { expect, test, vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { printed, runScript, thrownBy } from '../../../../test/support.js';
import { testStream } from '../support/trial.js';
import { takeWork } from './watching.js';

const stream = testStream();
const floats = (shape = 8) => stream.zeros(shape, 'float32');
const affine = (a, x, y) => a * x + y;

/** The leading numbers and addresses of the last launch. */
function lastArguments() {
  const [a, ...addresses] = fake.takeLaunches().at(-1).parameters.slice(0, 4);
  return [a.readDoubleLE(), ...addresses.map((bytes) => bytes.readBigUInt64LE())];
}

test('each call launches with its own numbers and arrays, whichever of them were the same before', () => {
  const [x, y, z] = [floats(), floats(), floats()];
  const calls = [
    [8, x, x, z],
    [8, x, y, x],
    [8, x, y, z],
    [-0, y, x, z],
    [3, z, y, x],
    [4, y, z, y],
    [5, y, z, z],
    [6, x, x, x],
  ];
  for (const [a, first, second, into] of [...calls, ...calls]) {
    expect(map(stream, [a, first, second], affine, { into })).toBe(into);
    expect(lastArguments()).toEqual([a, first.address, second.address, into.address]);
  }
});

test('so it does with those of a lazy, and gets a new result', () => {
  const results = [1, 2, 3].map((a) => {
    const [x, y] = [floats(), floats()];
    const total = sum(stream, lazy([a, x, y], affine));
    expect(lastArguments()).toEqual([a, x.address, y.address, total.address]);
    return total.address;
  });
  expect(new Set(results).size).toBe(3);
});

test('another shape of the same size, or another option, gives another result', () => {
  const shapes = [
    [2, 4],
    [4, 2],
  ].flatMap((shape) => [0, 1, 0].map((axis) => sum(stream, floats(shape), { axis }).shape));
  expect(shapes.flat()).toEqual([4, 2, 4, 2, 4, 2]);
});

test('an initial of -0 is not taken for 0', () => {
  using fill = vi.spyOn(stream, 'fill');
  for (const initial of [0, 0, -0]) max(stream, floats(), { initial });
  expect(fill.mock.calls.map(([, value]) => value)).toEqual([0, 0, -0]);
});

test('an into that overlaps an input still goes through a copy', () => {
  const [all, y] = [floats(9), floats()];
  const [x, into] = [all.slice({ stop: 8 }), all.slice({ start: 1 })];
  map(stream, [2, x, y], affine, { into: floats() });
  takeWork();
  map(stream, [2, x, y], affine, { into });
  expect(takeWork()).toEqual(['cuLaunchKernel', expect.stringMatching(/Memcpy/)]);
});

test('bad arguments are still refused by name, with nothing queued', () => {
  const [x, y, closed] = [floats(), floats(), floats()];
  map(stream, [2, x, y], affine, { into: closed });
  closed.close();
  const readonly = StridedMemoryView.from(floats(), { readonly: true });
  takeWork();
  const refusal = (inputs, options) => thrownBy(() => map(stream, inputs, affine, options)).message;
  expect(refusal([2, x, closed], { into: y })).toBe('inputs[2] has been closed');
  expect(refusal([2, x, y], { into: closed })).toBe('into has been closed');
  expect(refusal([2, x, y], { into: readonly })).toMatch(/^into must be writable/);
  expect(refusal([2, x, y], { into: x, signal: AbortSignal.abort(new Error('Stop')) })).toBe(
    'Stop',
  );
  expect(takeWork()).toEqual([]);
});

test('the steps keep no array from the collector', () => {
  const script = `import './test/fake-driver/load.mjs';
    import { Device } from '@cuda-ts/core';
    import { map } from '@cuda-ts/compute';
    import { setTimeout } from 'node:timers/promises';
    const stream = Device.get().createStream();
    const call = () => {
      const x = stream.zeros(8, 'float32');
      return [x, map(stream, [x], (v) => -v)].map((array) => new WeakRef(array));
    };
    const arrays = [...call(), ...call()];
    await setTimeout();
    gc();
    console.log(arrays.filter((each) => each.deref()).length);`;
  expect(runScript(script, { NODE_OPTIONS: '--expose-gc' })).toEqual(printed('0'));
});
