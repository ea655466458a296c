// What holds for all functions. It is one file so that each is compiled once.
import * as compute from '@cuda-ts/compute';
import { describe, expect, test } from 'vitest';
import { failEachCall } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { typeAndShape } from '../support/compare.js';
import { everyCall } from '../support/every-call.js';
import { layoutNames, newView } from '../support/layouts.js';
import { expectedOf, functionIn, partsOf, takesInto, testStream, Trial } from '../support/trial.js';
import { compiles, liveAllocations, takeWork } from './watching.js';

const stream = testStream();
const lengths = [100, 9, 40_003];
const samples = lengths.map(everyCall);

const trialIn = (layout, call) =>
  new Trial(stream, call, ({ dtype, shape }) => newView(stream, dtype, shape, layout));
const prepare = ({ name, args }) =>
  functionIn(compute, name.split('.')[0]).prepare(stream, ...args);
const outline = (parts) =>
  Object.fromEntries(parts.map(([key, each]) => [key, typeAndShape(each)]));

describe.for(samples[0].map(({ title }, index) => [title, index]))('%s', ([, index]) => {
  const calls = () => samples.map((each) => each[index].make());

  test('is prepared without blocking, queuing or allocating', async () => {
    using trial = trialIn('dense', calls()[0]);
    const { blocking } = compiles;
    fake.takeCalls();
    await prepare(trial);
    expect(fake.takeCalls().filter((call) => /Launch|Memcpy|Memset|Alloc/.test(call))).toEqual([]);
    expect(compiles.blocking).toBe(blocking);
  });

  test('then compiles nothing for other numbers, lengths and strides, and frees its temporaries', async () => {
    const [first] = calls();
    {
      using trial = trialIn('dense', first);
      await prepare(trial);
    }
    const [before, allocations] = [{ ...compiles }, await liveAllocations(stream)];
    for (const call of calls()) {
      const expected = expectedOf(call);
      for (const layout of layoutNames) {
        using trial = trialIn(layout, call);
        if (takesInto(call) && layout !== 'dense') {
          trial.into = newView(stream, expected.dtype, expected.shape, layout);
        }
        takeWork();
        trial.start();
        expect(takeWork(), String(trial)).not.toEqual([]);
        expect(outline(await trial.results()), String(trial)).toEqual(outline(partsOf(expected)));
      }
    }
    expect(compiles).toEqual(before);
    expect(await liveAllocations(stream)).toBe(allocations);
  });

  test('only adds nodes in a capture, and its memory goes with the graph', async () => {
    const allocations = await liveAllocations(stream);
    for (const layout of ['dense', 'mixed', 'field']) {
      using trial = trialIn(layout, calls().at(-1));
      takeWork();
      using definition = stream.capture((builder) => void trial.start(builder));
      expect(takeWork()).toEqual([]);
      using graph = definition.instantiate();
      graph.launch(stream);
      await trial.results();
    }
    expect(await liveAllocations(stream)).toBe(allocations);
  });
});

const floats = (...shape) => stream.zeros(shape, 'float32');
const isPositive = (a) => a > 0;

function closeAll(result) {
  for (const [, array] of partsOf(result)) array.close();
}

describe('after one prepare', () => {
  test('no axis, k or empty array compiles', async () => {
    const uses = {
      sum: (x, axis) => [x, { axis }],
      scan: (x, axis) => [x, { axis, exclusive: axis === 1 }],
      argsort: (x, axis) => [x, { axis, descending: axis === 1 }],
      topk: (x, axis) => [x, x.shape[axis] >> 1, { axis, smallest: axis === 1 }],
    };
    for (const [name, use] of Object.entries(uses))
      await functionIn(compute, name).prepare(stream, ...use(floats(0), 0));
    const before = { ...compiles };
    for (const shape of [[0, 3], [1], [70, 5000], [600, 3, 20], [2, 3, 2, 2, 2, 2]]) {
      using x = floats(...shape);
      for (const [name, use] of Object.entries(uses)) {
        for (const axis of shape.keys())
          closeAll(functionIn(compute, name)(stream, ...use(x, axis)));
      }
    }
    expect(compiles).toEqual(before);
  });

  test.for([
    ['filter', (x) => [x, isPositive]],
    ['nonzero', (x) => [x]],
    ['unique', (x) => [x]],
    ['reduceByKey', (x) => [x, x]],
  ])(
    'the forms of %s that wait compile nothing, and keep only their result',
    async ([name, use]) => {
      using x = floats(5000);
      await functionIn(compute, name).prepare(stream, ...use(x));
      const [before, allocations] = [{ ...compiles }, await liveAllocations(stream)];
      closeAll(await functionIn(compute, name)(stream, ...use(x)));
      closeAll(functionIn(compute, `${String(name)}Sync`)(stream, ...use(x)));
      expect(compiles).toEqual(before);
      expect(await liveAllocations(stream)).toBe(allocations);
    },
  );

  test('no seed, distribution or range compiles, on a stream or in a graph', async () => {
    await compute.Random.prepare(stream, 'float32');
    const [before, allocations] = [{ ...compiles }, await liveAllocations(stream)];
    function draw(target) {
      new compute.Random(1).uniform(target, [3, 5], 'float32', { high: 7 }).close();
      new compute.Random().normal(target, 100_000, 'float32', { std: 2 }).close();
    }
    draw(stream);
    stream.capture(draw).close();
    expect(compiles).toEqual(before);
    expect(await liveAllocations(stream)).toBe(allocations);
  });
});

describe('a failing driver call is reported, and leaks nothing', () => {
  const x = floats(10_000);
  const reversed = x.slice({ step: -1 });
  const offsets = stream.zeros(3, 'int32');
  const indices = stream.zeros(10_000, 'int32');

  test.for([
    [
      'a map over its input',
      () =>
        void compute.map(stream, [x, x, 2], (a, b, factor) => a * factor + b, { into: reversed }),
    ],
    ['a reduction', () => compute.min(stream, reversed, { initial: 1 }).close()],
    ['a sum of segments', () => compute.sum(stream, x, { offsets }).close()],
    ['sortByKey', () => closeAll(compute.sortByKey(stream, reversed, x))],
    ['scatter', () => void compute.scatter(stream, x, indices, { into: reversed })],
    ['filter', async () => closeAll(await compute.filter(stream, x, isPositive))],
    [
      'a capture',
      () =>
        stream
          .capture((builder) => new compute.Random(1).uniform(builder, 9, 'float32').close())
          .close(),
    ],
  ])('in %s', async ([, scenario]) => {
    expect(await failEachCall(scenario)).toEqual([]);
  });
});
