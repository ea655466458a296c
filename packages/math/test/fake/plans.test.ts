import { setTimeout } from 'node:timers/promises';
import { Device } from '@cuda-ts/core';
import { clearPlans, fft, matmul } from '@cuda-ts/math';
import { beforeEach, describe, expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { fake, fakeMath, isSlow, namesOf, takeQueued, until } from './machine.js';

const stream = Device.get().createStream();
const [floats, signal] = ['float32', 'complex64'].map((dtype) => stream.zeros([2 ** 12], dtype));
/** With more terms than our own kernel takes. */
const multiply = (length, x = floats) =>
  matmul(stream, x.slice({ stop: 32 + length }), x.slice({ stop: 32 + length })).close();
const transform = (length, x = signal) => fft(stream, x.slice({ stop: length })).close();
const takeSlow = () => namesOf(fakeMath.takeCalls().filter(isSlow));
const expectLive = (tally, count) => until(() => expect(fake.live(tally)).toBe(count));

beforeEach(async () => {
  clearPlans();
  await stream.done();
  await expectLive('cufft plans', 0);
  fakeMath.takeCalls();
});

describe.each([
  ['a product', multiply, floats, 'cublasLt operations', 1024],
  ['a transform', transform, signal, 'cufft plans', 128],
])('the plan of %s', (_, call, x, tally, most) => {
  test('serves other arrays of the same layout', () => {
    call(8);
    expect(takeSlow()).not.toEqual([]);
    using other = stream.zeros([40], x.dtype);
    call(8, other);
    expect(takeSlow()).toEqual([]);
    expect(fake.live(tally)).toBe(1);
  });

  test('is one of a bounded number, and stays while it is used', async () => {
    for (let length = 1; length <= most + 20; length++) {
      call(length);
      call(1);
    }
    await stream.done();
    await expectLive(tally, most);
    fakeMath.takeCalls();
    call(1);
    expect(takeSlow()).toEqual([]);
    call(2);
    expect(takeSlow()).not.toEqual([]);
  });

  test('is destroyed by clearPlans, with no slow call on this thread', async () => {
    call(8);
    await stream.done();
    fakeMath.takeCalls();
    clearPlans();
    for (const each of [tally, 'cublasLt layouts', 'cublasLt preferences'])
      await expectLive(each, 0);
    expect(fakeMath.takeCalls().filter((each) => isSlow(each) && each.isOnJsThread)).toEqual([]);
  });
});

test('long transforms count for more, so fewer of their plans are kept', async () => {
  using long = stream.empty([2 ** 25], 'complex64');
  for (let i = 0; i < 6; i++) transform(2 ** 25 - i, long);
  await stream.done();
  await until(() => expect(fake.live('cufft plans')).toBeLessThanOrEqual(2));
});

test("a transform's plan outlasts its queued work", async () => {
  {
    using _ = holding(stream);
    transform(8);
    clearPlans();
    await setTimeout(30);
    expect(fake.live('cufft plans')).toBe(1);
  }
  await stream.done();
  await expectLive('cufft plans', 0);
});

test("a transform's plan outlasts its graphs", async () => {
  const definition = stream.capture((builder) => fft(builder, signal).close());
  const graph = definition.instantiate();
  const [captured] = takeQueued();
  clearPlans();
  definition.close();
  await setTimeout(30);
  {
    using _ = holding(stream);
    graph.launch(stream);
    graph.close();
    await setTimeout(30);
    expect([captured.runs(), fake.live('cufft plans')]).toEqual([0, 1]);
  }
  await stream.done();
  expect(captured.runs()).toBe(1);
  await expectLive('cufft plans', 0);
});

describe('if cuBLASLt has no algorithm', () => {
  const notSupported = 15;
  const a = floats.reshape([64, 64]);

  test('for a fused product, our kernel finishes a plain one', () => {
    fake.fail('cublasLtMatmulAlgoGetHeuristic', notSupported);
    matmul(stream, a, a, { activation: 'relu' }).close();
    expect(takeQueued()).toHaveLength(1);
    expect(fake.takeLaunches()).toHaveLength(1);
    expect(fake.live('cublasLt operations')).toBe(1);
  });

  test('for a plain product, the error says so', () => {
    fake.fail('cublasLtMatmulAlgoGetHeuristic', notSupported);
    expect(() => matmul(stream, a, a, { activation: 'gelu' })).toThrow(
      expect.objectContaining({ code: 'ERR_NOT_SUPPORTED' }),
    );
    expect(fake.live('cublasLt operations')).toBe(0);
  });
});
