// The fake driver and math libraries, and what they have seen.
import { Device } from '@cuda-ts/core';
import { clearPlans } from '@cuda-ts/math';
import { afterEach, beforeEach, expect, onTestFinished, vi } from 'vitest';
import { changesSince, takeCensus } from '../../../../test/census.js';
import '../../../../test/fake-driver/declare-kernels.mjs';
import { fake, fakeMath } from '../../../../test/fake-math/load.mjs';
import { sweep } from '../../../core/dist/context/release.js';

export { fake, fakeMath };

beforeEach(() => void fakeMath.takeCalls());
afterEach(() => fakeMath.reset());

export const until = (check) => vi.waitFor(check, { timeout: 10_000, interval: 2 });

/** It is closed after the test. */
export function newStream(ordinal = 0) {
  const stream = Device.get(ordinal).createStream();
  onTestFinished(() => stream.close());
  return stream;
}

/** The driver's calls since the last look that allocate, or queue work on memory. */
export const takeWork = () =>
  fake.takeCalls().filter((call) => /Launch|Memcpy|Memset|MemAlloc/.test(call));

/** The libraries' calls since the last look that queue work. */
export const takeQueued = () => fakeMath.takeCalls().filter(({ runs }) => runs);

export const namesOf = (calls) => calls.map(({ name }) => name);

const queues = /^(cublasLtMatmul|cufftXtExec|cusparseSpM[MV](_bufferSize)?)$/;
const isOnHost =
  /Set[A-Z]|(Desc|Layout|Preference|Params|Info|Csr|SpMat|DnVec|DnMat)(Create|Destroy)?$/;

/** Whether a real library may load kernels or wait for the GPU in it, even once it is warm. */
export const isSlow = ({ name }) => !queues.test(name) && !isOnHost.test(name);

/** Waits until a call that the fake holds has been made this often, and returns those calls. */
export async function arrivalOf(name, count = 1) {
  const calls = [];
  await until(() => {
    calls.push(...fakeMath.takeCalls().filter((call) => call.name === name));
    expect(calls.length).toBeGreaterThanOrEqual(count);
  });
  return calls;
}

/** Closes an array, a sparse matrix or an object of arrays. */
export function close(result) {
  if (result.close) result.close();
  else Object.values(result).forEach(close);
}

/** Returns a check that all that has been made since, plans apart, is released in the end. */
export async function watchForLeaks() {
  const settle = async () => {
    await Promise.all([0, 1].map((ordinal) => Device.get(ordinal).done()));
    clearPlans();
    sweep();
  };
  await until(async () => {
    await settle();
    expect(fake.live('cufft plans')).toBe(0);
  });
  const before = takeCensus();
  return () =>
    until(async () => {
      await settle();
      // An earlier test's events may go meanwhile.
      expect(Object.entries(changesSince(before)).filter(([, change]) => change > 0)).toEqual([]);
    });
}
