import { setTimeout } from 'node:timers/promises';
import { Device } from '@cuda-ts/core';
import * as math from '@cuda-ts/math';
import { describe, expect, test, vi } from 'vitest';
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
  takeWork,
  until,
  watchForLeaks,
} from './machine.js';

const { cholesky, choleskySync, LinAlgError, lu } = math;
const solvers = { ...math };
const stream = Device.get().createStream();
const small = stream.zeros([2, 3, 4, 4], 'float32');
/** Too large for our own kernels. */
const medium = stream.zeros([2, 3, 40, 40], 'float32');
/** Too large for the batched routines. */
const large = stream.zeros([2, 70, 70], 'float32');
const one = medium.slice(0, 0);
const polar = stream.zeros([128, 128], 'float64');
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
    ['solve', [medium, one], 'getrf', [0, 0, 0, 0, 1, 1], 'ERR_SINGULAR_MATRIX', [1, 1], 'a[1, 1]'],
    ['solve', [one, medium], 'getrf', [1], 'ERR_SINGULAR_MATRIX', [], 'failed: a is'],
    ['solve', [medium.slice(0), medium], 'getrf', [0, 0, 1], 'ERR_SINGULAR_MATRIX', [2], 'a[2]'],
    ['inverse', [large], 'getrf', [0, 9], 'ERR_SINGULAR_MATRIX', [1], 'inverse failed: a[1]'],
    [
      'solveTriangular',
      [medium, one, lower],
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
    ['qr', [small], 'copy_matrices', [0, 0, 1], 'ERR_NOT_FINITE', [0, 2], 'NaN'],
    // These kernels report one failure in 64 bits: its info, and its matrix with its kind.
    ['inverse', [small], 'small_solve', [0, ~2], 'ERR_NOT_FINITE', [0, 2], 'NaN'],
    [
      'inverse',
      [small],
      'small_solve',
      [4, ~4 & 0x7fffffff],
      'ERR_SINGULAR_MATRIX',
      [1, 1],
      'column 3',
    ],
    [
      'solve',
      [small.slice(0, 0), small],
      'small_solve',
      [1, 0x7fffffff],
      'ERR_SINGULAR_MATRIX',
      [],
      'failed: a is',
    ],
    ['eigh', [small], 'small_eigh', [1, 0x7fffffff], 'ERR_NO_CONVERGENCE', [0, 0], 'a[0, 0]'],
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
    ['eigh', 'syevd', 'cusolverDnSsyevj', large],
    ['eigh', 'find_not_unit', 'cusolverDnSsyevj', large],
    ['svd', 'gesvdjBatched', 'cusolverDnXgesvd'],
    ...['gesvdp', 'perturbation', 'find_not_unit', 'find_ill_conditioned'].map((routine) => [
      'svd',
      routine,
      'cusolverDnXgesvd',
      polar,
      [1],
    ]),
  ])(
    'sends %s another way if it comes from %s',
    async (name, routine, other, a = small, info = [0, 5]) => {
      close(await solvers[name](stream, a));
      expect(namesOf(takeQueued())).not.toContain(other);
      fakeMath.setInfo(routine, info);
      close(await solvers[name](stream, a));
      expect(namesOf(takeQueued())).toContain(other);
    },
  );
});

test.each([
  ['float32', 2, 'cusolverDnXgesvdp'],
  ['float32', 64, 'cusolverDnXgesvd'],
  ['float64', 64, 'cusolverDnXgesvdp'],
])('a large svd of %s, where doubles are %i times slower, calls %s', async (dtype, ratio, name) => {
  const properties = { singleToDoublePrecisionPerfRatio: ratio };
  using _ = vi.spyOn(stream.device, 'properties', 'get').mockReturnValue(properties);
  const result = await math.svd(stream, stream.zeros([128, 130], dtype));
  expect(namesOf(takeQueued())).toEqual([name]);
  expect(Object.values(result).map((array) => array.dtype)).toEqual([dtype, dtype, dtype]);
  close(result);
});

test.each([
  [[8200, 128], true, 'cusolverDnXgesvd'],
  [[128, 8200], true, 'cusolverDnXgesvd'],
  [[8200, 128], false, 'cusolverDnXgesvdp'],
])('an svd of %j, with fullMatrices %s, calls %s', async (shape, fullMatrices, name) => {
  const properties = { singleToDoublePrecisionPerfRatio: 2 };
  using _ = vi.spyOn(stream.device, 'properties', 'get').mockReturnValue(properties);
  using a = stream.zeros(shape, 'float32');
  // The call that it chose fails, which spares the memory of the results.
  fake.fail(name, 999);
  const { call } = await rejectionOf(math.svd(stream, a, { fullMatrices }));
  expect(call.replace('_bufferSize', '')).toBe(name);
});

describe('a call that is repeated', () => {
  test.each([
    ['solve', [small, small]],
    ['solve', [small.slice(0, 0).permute([1, 0]), small.slice(0, 0, 0)]],
    ['inverse', [small]],
    ['eigh', [small]],
  ])(
    'is one kernel and one download for a small %s, and no call of a library',
    async (name, args) => {
      close(await solvers[name](stream, ...args));
      takeWork();
      close(await solvers[name](stream, ...args));
      const work = takeWork().filter((call) => /Launch|Memcpy/.test(call));
      expect(work).toEqual([expect.stringContaining('Launch'), expect.stringContaining('DtoH')]);
      expect(fakeMath.takeCalls()).toEqual([]);
    },
  );

  test("asks for a workspace's size again only if the matrix has another size", async () => {
    const asks = async (a) => {
      close(await cholesky(stream, a));
      return namesOf(fakeMath.takeCalls()).includes('cusolverDnXpotrf_bufferSize');
    };
    const other = large.slice(0);
    await asks(one);
    expect([await asks(one), await asks(other), await asks(other)]).toEqual([false, true, false]);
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
