import { setTimeout } from 'node:timers/promises';
import { Device } from '@cuda-ts/core';
import * as math from '@cuda-ts/math';
import { describe, expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { rejectionOf } from '../../../../test/support.js';
import {
  arrivalOf,
  close,
  fake,
  fakeMath,
  namesOf,
  newStream,
  takeQueued,
  until,
  watchForLeaks,
} from './machine.js';

const { cholesky, choleskySync, LinAlgError, lu } = math;
const solvers = { ...math };
const stream = Device.get().createStream();
const small = stream.zeros([2, 3, 4, 4], 'float32');
/** Too large for the batched routines. */
const large = stream.zeros([2, 70, 70], 'float32');
const one = small.slice(0, 0);
const lower = { lower: true };

describe("a matrix's info", () => {
  test.each([
    [
      'solve',
      [one, one],
      'getrf',
      [3],
      'ERR_SINGULAR_MATRIX',
      [],
      'a is singular: its pivot in column 2 is zero or out of range',
    ],
    ['solve', [small, one], 'getrf', [0, 0, 0, 0, 1, 1], 'ERR_SINGULAR_MATRIX', [1, 1], 'a[1, 1]'],
    ['solve', [one, small], 'getrf', [1], 'ERR_SINGULAR_MATRIX', [], 'failed: a is'],
    ['solve', [small.slice(0), small], 'getrf', [0, 0, 1], 'ERR_SINGULAR_MATRIX', [2], 'a[2]'],
    ['inverse', [large], 'getrf', [0, 9], 'ERR_SINGULAR_MATRIX', [1], 'inverse failed: a[1]'],
    [
      'solveTriangular',
      [small, one, lower],
      'find_bad_pivot',
      [0, 2],
      'ERR_SINGULAR_MATRIX',
      [0, 1],
      'column 1',
    ],
    [
      'cholesky',
      [small],
      'potrf',
      [0, 0, 0, 2],
      'ERR_NOT_POSITIVE_DEFINITE',
      [1, 0],
      'first 2 rows',
    ],
    ['cholesky', [large], 'potrf', [0, 5], 'ERR_NOT_POSITIVE_DEFINITE', [1], 'first 5 rows'],
    ['eigh', [large], 'syev', Array(9).fill(1), 'ERR_NO_CONVERGENCE', [0], 'did not converge'],
    ['svd', [large], 'gesvd', Array(9).fill(1), 'ERR_NO_CONVERGENCE', [0], 'did not converge'],
    ['qr', [small], 'find_not_finite', [0, 0, 1], 'ERR_NOT_FINITE', [0, 2], 'NaN'],
  ])(
    'makes %s reject, and leak nothing (%#)',
    async (name, args, routine, info, code, batchIndex, text) => {
      close(await solvers[name](stream, ...args));
      const expectNoLeak = await watchForLeaks();
      fakeMath.setInfo(routine, info);
      const error = await rejectionOf(solvers[name](stream, ...args));
      expect(error).toBeInstanceOf(LinAlgError);
      expect(error).toMatchObject({ code, batchIndex, message: expect.stringContaining(text) });
      await expectNoLeak();
    },
  );

  test('does not stop lu, which can factor a singular matrix', async () => {
    fakeMath.setInfo('getrf', [1]);
    expect(Object.keys(await lu(stream, one))).toEqual(['permutation', 'l', 'u']);
  });

  test.each([
    ['eigh', 'syevjBatched', 'cusolverDnXsyevd'],
    ['eigh', 'syevd', 'cusolverDnSsyevj', large],
    ['eigh', 'find_not_unit', 'cusolverDnSsyevj', large],
    ['svd', 'gesvdjBatched', 'cusolverDnXgesvd'],
  ])('sends %s another way if it comes from %s', async (name, routine, other, a = small) => {
    fakeMath.setInfo(routine, [0, 5]);
    close(await solvers[name](stream, a));
    expect(namesOf(takeQueued())).toContain(other);
  });
});

describe('the handles', () => {
  test('serve four solvers at once, each on a stream of its own, while the rest wait', async () => {
    fakeMath.hold('cusolverDnXpotrf');
    const results = Array.from({ length: 9 }, () => cholesky(stream, one));
    const first = await arrivalOf('cusolverDnXpotrf', 4);
    await setTimeout(50);
    expect([...first, ...fakeMath.takeCalls()]).toHaveLength(4);
    expect(fake.live('cusolver handles')).toBe(4);
    fakeMath.resume('cusolverDnXpotrf');
    (await Promise.all(results)).forEach(close);
    const rest = takeQueued();
    expect(rest).toHaveLength(5);
    expect(new Set(rest.map((call) => call.stream)).size).toBe(4);
    expect(fake.live('cusolver handles')).toBe(4);
  });

  test('are lent to a blocking solver even when all four are taken', async () => {
    fakeMath.hold('cusolverDnXgetrf');
    const results = Array.from({ length: 5 }, () => lu(stream, one));
    await arrivalOf('cusolverDnXgetrf', 4);
    choleskySync(stream, one).close();
    fakeMath.resume('cusolverDnXgetrf');
    (await Promise.all(results)).forEach(close);
    await until(() => expect(fake.live('cusolver handles')).toBe(4));
    expect(fake.live('cusolver params')).toBe(4);
  });

  test('are not taken by solvers whose inputs are not ready', async () => {
    const slow = newStream();
    // Core loads its kernels only while the device is idle.
    await stream.loadCopyKernels();
    using held = holding(slow);
    const late = Array.from({ length: 6 }, () => cholesky(slow, one));
    close(await cholesky(stream, one));
    expect(takeQueued()).toHaveLength(1);
    held[Symbol.dispose]();
    (await Promise.all(late)).forEach(close);
  });
});
