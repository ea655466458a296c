// Each call of the driver and of the libraries fails in turn.
import { Device } from '@cuda-ts/core';
import { clearPlans, SparseMatrix } from '@cuda-ts/math';
import { describe, expect, test } from 'vitest';
import { failEachCall } from '../../../../test/failures.js';
import { newInput, queuing, titled, triplets, waiting } from './every-call.js';
import { close, fake } from './machine.js';

const stream = Device.get().createStream();
const x = newInput(stream);
const sparse = await SparseMatrix.fromTriplets(stream, triplets());

/** A descriptor's cannot fail, and a plan's only after a fault, which the next call reports. */
const except = [
  ...['MatmulDesc', 'MatrixLayout', 'MatmulPreference'].map((kind) => `cublasLt${kind}Destroy`),
  ...['SpMat', 'DnVec', 'DnMat'].map((kind) => `cusparseDestroy${kind}`),
  'cufftDestroy',
];

const planningAnew = (body) => async () => {
  try {
    await body();
  } finally {
    clearPlans();
    await stream.done();
  }
};

/** The same for the libraries' calls alone, where the driver's are those of another scenario. */
async function failEachLibraryCall(scenario) {
  await scenario();
  const only = fake.takeCalls().filter((name) => /^cu[a-z]/.test(name));
  return failEachCall(scenario, { only, except });
}

describe('every call', () => {
  const some = titled(
    queuing,
    'a product with a second pass',
    'a sparse product with a batch',
    'irfft',
  );

  test.for(some)('of $title', async ({ call, args }) => {
    const scenario = planningAnew(() => call(stream, ...args(x, sparse)).close());
    expect(await failEachCall(scenario, { except })).toEqual([]);
  });

  test.for(some)('of preparing $title', async ({ call, args }) => {
    const scenario = planningAnew(() => call.prepare(stream, ...args(x, sparse)));
    expect(await failEachCall(scenario, { except })).toEqual([]);
  });

  test.for(titled(waiting, 'solve', 'a small solve', 'fromCsr'))('of $title', async ({ start }) => {
    expect(await failEachCall(() => start(stream, x).then(close), { except })).toEqual([]);
  });
});

describe('every library call', () => {
  test.for(titled(queuing, 'a fused product', 'a sparse product with a vector'))(
    'of $title',
    async ({ call, args }) => {
      const scenario = planningAnew(() => call(stream, ...args(x, sparse)).close());
      expect(await failEachLibraryCall(scenario)).toEqual([]);
    },
  );

  test.for(
    waiting.filter(({ title, hasLibrary }) => hasLibrary && !/vals|inverse|lstsq of/.test(title)),
  )('of $title', async ({ start }) => {
    expect(await failEachLibraryCall(() => start(stream, x).then(close))).toEqual([]);
  });
});
