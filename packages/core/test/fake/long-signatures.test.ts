// Runs of like parameters are written in one loop, and long lists in the driver's own layout.
import { Device, Program } from '@cuda-ts/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { seeded, thrownBy } from '../../../../test/support.js';

const [stream, other] = [Device.get().createStream(), Device.get().createStream()];
const one = { grid: 1, block: 1 };
const memory = [stream, other].flatMap((on) => [on.zeros(4, 'float32'), on.allocate(16)]);
const word = (value) => BigUint64Array.of(value?.address ?? value ?? 0n);
const whole = (min, max) => fc.oneof(fc.integer({ min, max }), fc.constantFrom(min, max, 0));

/** By C type: its size, its values, and their bytes. */
const types = {
  'signed char': [1, whole(-128, 127), (value) => Int8Array.of(value)],
  'unsigned short': [2, whole(0, 65535), (value) => Uint16Array.of(value)],
  int: [4, whole(-(2 ** 31), 2 ** 31 - 1), (value) => Int32Array.of(value)],
  'long long': [
    8,
    fc.oneof(whole(-9, 9), fc.maxSafeInteger()),
    (value) => BigInt64Array.of(BigInt(value)),
  ],
  float: [4, fc.float({ noNaN: true }), (value) => Float32Array.of(value)],
  double: [8, fc.double({ noNaN: true }), (value) => Float64Array.of(value)],
  'float*': [8, fc.constantFrom(...memory, null, 5n), word],
};

function kernelOf(name, parameters) {
  fake.declareKernel(
    name,
    parameters.map((type) => types[type][0]),
  );
  const source = `extern "C" __global__ void ${name}(${parameters.join()}) {}`;
  return new Program(source).compileSync().getKernel(name);
}

test.each([3, 9])('with %d of each type in a row, every value arrives in every launch', (times) => {
  const parameters = Object.keys(types).flatMap((type) => Array(times).fill(type));
  const kernel = kernelOf(`runs${times}`, parameters);
  const values = fc.tuple(...parameters.map((type) => types[type][1]));
  fc.assert(
    fc.property(values, fc.constantFrom(stream, other), (args, on) => {
      on.launch(kernel, one, ...args);
      const [launch] = fake.takeLaunches();
      const expected = args.map((value, i) => Buffer.from(types[parameters[i]][2](value).buffer));
      expect(launch.parameters.map((each) => Buffer.from(each))).toEqual(expected);
    }),
    seeded,
  );
});

test('a launch like the last one is checked as the first was', () => {
  const kernel = kernelOf('again', ['int']);
  const refusals = [
    { config: { grid: 1, block: 0 }, message: 'block must be' },
    { config: { grid: 1.5, block: 2 }, message: 'grid must be' },
    { config: { grid: 2 ** 31, block: 2 }, message: 'grid must be' },
    { config: { grid: 1, block: 2, shared: 4 }, message: "no option 'shared'" },
    { config: { grid: 1, block: 2 }, args: [], message: 'takes 1 argument' },
    { config: null, message: 'must be an object' },
  ];
  for (const block of [2, [2, 2]]) {
    for (const { config, args = [1], message } of refusals) {
      stream.launch(kernel, { grid: [3, 4], block }, 1);
      expect(() => stream.launch(kernel, config, ...args)).toThrow(message);
    }
    fake.takeLaunches();
    stream.launch(kernel, { grid: 0, block: 2 }, 1);
    other.launch(kernel, { grid: 5, block: 2 }, 1);
    expect(fake.takeLaunches()).toMatchObject([
      { grid: [5, 1, 1], block: [2, 1, 1], stream: other.handle },
    ]);
  }
  const brief = Device.get().createStream();
  const closing = {
    block: 2,
    get grid() {
      return (brief.close(), 1);
    },
  };
  expect(() => brief.launch(kernel, closing, 1)).toThrow('closed');
});

test('a wrong value inside a run is refused under its own number', () => {
  const kernel = kernelOf('wrong', [...Array(40).fill('signed char'), ...Array(3).fill('float*')]);
  const good = [...Array(40).fill(1), memory[0], memory[0], memory[0]];
  const closed = stream.zeros(4, 'float32');
  closed.close();
  stream.launch(kernel, one, ...good);
  fake.takeLaunches();
  const wrong = [
    [20, 128],
    [20, 0.5],
    [39, null],
    [41, closed],
    [42, stream.zeros(4, 'int32')],
    [42, {}],
    [41, 1],
  ];
  for (const [at, value] of wrong) {
    const { message } = thrownBy(() => stream.launch(kernel, one, ...good.with(at, value)));
    expect(message).toContain(`argument ${at + 1} (`);
  }
  expect(fake.takeLaunches()).toEqual([]);
});
