import * as exported from '@cuda-ts/math';
import { expect, test } from 'vitest';
import { oneIn, pick } from '../../../../test/chance.js';
import { printed, rejectionOf, runScriptAsync, thrownBy } from '../../../../test/support.js';
import { narrowed, place, someBatch, someExtent } from '../support/layouts.js';
import {
  assertInNumPy,
  describeWithNumPy,
  evaluate,
  expectCases,
  expectSame,
  random,
  testStream,
} from '../support/numpy.js';

const math = { ...exported };

const dtypes = ['float32', 'float64', 'complex64', 'complex128'];

const general = 'random(shape)';
const wellConditioned =
  'random(shape) + 4 * np.sqrt(shape[-1]) * np.eye(shape[-1])[rng.permutation(shape[-1])]';
const positive = '(lambda r: r @ H(r) + shape[-1] * np.eye(shape[-1]))(random(shape))';
/** With NaN in the triangle that must not be read. */
const onlyTriangle = (code) =>
  `np.where(np.tri(shape[-1], dtype=bool).T if upper else np.tri(shape[-1], dtype=bool), ${code}, np.nan)`;
const zeroColumn = 'random(shape) * (np.arange(shape[-1]) != shape[-1] // 3)';
const lowRank = 'random((*shape[:-1], 2)) @ random((*shape[:-2], 2, shape[-1]))';

const preamble = `
m, n = a.shape[-2:]
k = min(m, n)
eps = 40 * EPSILON[dtype] * max(m, n, 1) ** 0.5
norm = np.linalg.norm(np.nan_to_num(a), axis=(-2, -1), keepdims=True)
def near(actual, exact): close(actual, exact, eps * abs(exact).max(initial=0))
def orthonormal(q): close(H(q) @ q, np.broadcast_to(np.eye(q.shape[-1]), (*q.shape[:-2], q.shape[-1], q.shape[-1])), eps)
def hermitian():
    half = np.tril(H(a) if upper else a, -1)
    return half + H(half) + np.nan_to_num(a.real) * np.eye(n)
`;

const hermitian = { isSquare: true, options: () => (oneIn(2) ? { upper: oneIn(2) } : {}) };

/** For each function: its matrices, its options, and what must hold. `result` or its members are named. */
const solvers = {
  solve: {
    isSquare: true,
    hasB: true,
    matrices: [wellConditioned],
    check: 'near(result, np.linalg.solve(a, b))',
  },
  inverse: { isSquare: true, matrices: [wellConditioned], check: 'near(result, np.linalg.inv(a))' },
  solveTriangular: {
    isSquare: true,
    hasB: true,
    options: (isScaled) => ({ lower: oneIn(2), unitDiagonal: !isScaled && oneIn(3) }),
    matrices: [onlyTriangle('random(shape) / (4 * max(shape[-1], 1)) + 2 * np.eye(shape[-1])')],
    check: `
t = np.nan_to_num(a)
near(result, np.linalg.solve(np.where(np.eye(n), 1, t) if unitDiagonal else t, b))`,
  },
  lstsq: {
    hasB: true,
    // The default is near the rounding of the input itself, where ranks are a matter of luck.
    options: () => ({ rcond: 1e-5 }),
    matrices: [general, lowRank, 'np.zeros(shape)'],
    check: `
s = np.linalg.svd(a, compute_uv=False)
near(singularValues, s)
counts = s > rcond * s[..., :1]
close(rank, counts.sum(-1), 0)
condition = (s[..., :1] / np.where(counts, s, np.inf)).max(initial=1)
exact = np.linalg.pinv(a, rcond) @ b
close(x, exact, eps * condition * np.max(abs(b), initial=0) / np.where(counts, s, np.inf).min(initial=np.inf))`,
  },
  cholesky: {
    ...hermitian,
    matrices: [onlyTriangle(positive)],
    check: 'l = np.linalg.cholesky(hermitian())\nnear(result, H(l) if upper else l)',
  },
  lu: {
    matrices: [general, general, 'np.zeros(shape)', 'np.ones(shape)', zeroColumn],
    check: `
assert l.shape[-2:] == (m, k) and u.shape[-2:] == (k, n)
close(np.sort(permutation), np.broadcast_to(np.arange(m), a.shape[:-1]), 0)
close(l, np.tril(l, -1) + np.eye(m, k), 0)
close(u, np.triu(u), 0)
assert (abs(l) <= 1.5).all()
close(l @ u, np.take_along_axis(a, permutation[..., None], -2), eps * norm)`,
  },
  qr: {
    options: () => (oneIn(2) ? { mode: pick(['reduced', 'complete']) } : {}),
    matrices: [general, general, lowRank, 'np.zeros(shape)'],
    check: `
assert (q.shape, r.shape) == tuple(each.shape for each in np.linalg.qr(a, mode or 'reduced'))
orthonormal(q)
close(r, np.triu(r), 0)
close(q @ r, a, eps * norm)`,
  },
  eigh: {
    ...hermitian,
    matrices: [
      general,
      general,
      'np.zeros(shape)',
      'np.ones(shape)',
      'random(shape) * 1e30',
      'random(shape) * 1e-30',
    ].map(onlyTriangle),
    check: `
near(eigenvalues, np.linalg.eigvalsh(hermitian()))
orthonormal(eigenvectors)
close(hermitian() @ eigenvectors, eigenvectors * eigenvalues[..., None, :], eps * norm)`,
  },
  svd: {
    options: () => (oneIn(3) ? {} : { fullMatrices: oneIn(2) }),
    matrices: [
      general,
      general,
      lowRank,
      'np.zeros(shape)',
      'np.ones(shape)',
      'random(shape) * 1e30',
      'random(shape) * 1e-30',
    ],
    check: `
exact = np.linalg.svd(a, full_matrices=fullMatrices is not False)
assert (u.shape, vh.shape) == (exact[0].shape, exact[2].shape)
near(s, exact[1])
orthonormal(u)
orthonormal(H(vh))
close((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a, eps * norm)`,
  },
  svdvals: {
    matrices: [general, lowRank],
    check: 'near(result, np.linalg.svd(a, compute_uv=False))',
  },
};

async function assertSolver(name, describe, batch, m, n, matrices = pick(solvers[name].matrices)) {
  const { isSquare, hasB, options: someOptions, check } = solvers[name];
  const [stream, dtype, options] = [
    testStream(),
    pick(dtypes),
    someOptions?.(matrices.includes('10.0 **')) ?? {},
  ];
  const upper = options.upper ?? options.lower === false;
  const shape = [...(hasB ? narrowed(batch) : batch), m, isSquare ? m : n];
  const a = await evaluate(dtype, matrices, { shape, upper, dtype });
  const b = hasB
    ? await random(dtype, oneIn(4) ? [m] : [...narrowed(batch), m, someExtent(5)])
    : undefined;
  const inputs = (hasB ? [a, b] : [a]).map((each) => place(stream, each));
  describe(inputs, options, matrices.slice(-40));
  const result = await math[oneIn(4) ? `${name}Sync` : name](stream, ...inputs, options);
  const named = 'shape' in result ? { result } : result;
  const defaults = { mode: null, fullMatrices: null };
  await assertInNumPy(preamble + check, { ...defaults, ...options, ...named, a, b, dtype, upper });
  await expectSame([inputs[0], a], [inputs.at(-1), b ?? a]);
  for (const array of Object.values(named)) array.close();
}

describeWithNumPy('solvers', () => {
  test.for(Object.keys(solvers))('%s agrees with NumPy, in any layout and batch', async (name) => {
    await expectCases(120, (describe) =>
      assertSolver(name, describe, someBatch(), someExtent(45), someExtent(45)),
    );
  });

  test.for(Object.keys(solvers))('%s takes large matrices, and very many', async (name) => {
    const cases = [
      [[], 600, 450],
      [[2], 200, 310],
      [[name === 'qr' ? 300 : 70_001], 3, 2],
    ];
    await expectCases(cases.length, (describe, i) =>
      assertSolver(name, describe, ...cases[i], solvers[name].matrices[0]),
    );
  });

  test.for(Object.keys(solvers))('%s takes very small numbers, and very large', async (name) => {
    await expectCases(40, (describe, i) => {
      const factor = `10.0 ** (${i % 2 ? '' : '-'}(33 if EPSILON[dtype] > 1e-10 else 140))`;
      const [batch, m, n] = [pick([[], [3]]), pick([2, 7, 40]), pick([2, 7, 40])];
      return assertSolver(
        name,
        describe,
        batch,
        m,
        n,
        `(${solvers[name].matrices[0]}) * ${factor}`,
      );
    });
  });

  test.for(['eigh', 'qr', 'svd'])(
    '%s takes matrices whose columns vanish on the way',
    async (name) => {
      const tiny = '(1e-21 if EPSILON[dtype] > 1e-10 else 1e-160)';
      const kinds = [
        'np.ones(shape)',
        `np.eye(shape[-1]) + random(shape) * ${tiny}`,
        `(lambda d: random(shape) * d * d[:, None])(${tiny} ** np.linspace(0, 1.1, shape[-1]))`,
        'np.indices(shape)[-2:].sum(0) % 2',
      ];
      await expectCases(240, (describe, i) => {
        const n = 2 + Math.floor(i / 4);
        return assertSolver(name, describe, pick([[], [], [2]]), n, n, kinds[i % 4]);
      });
    },
  );

  test('svd of a large matrix is right whatever its condition', async () => {
    const withValues = (digits) =>
      `np.linalg.qr(random(shape))[0] * np.logspace(0, -${digits}, shape[-1]) @ np.linalg.qr(random((shape[-1],) * 2))[0]`;
    const kinds = [
      ...[1, 2, 3, 4, 5, 7, 12].map(withValues),
      lowRank,
      zeroColumn,
      'np.ones(shape)',
      'np.zeros(shape)',
      'np.eye(*shape[-2:]) + np.zeros(shape)',
    ];
    await expectCases(3 * kinds.length, (describe, i) =>
      assertSolver(
        'svd',
        describe,
        pick([[], [2]]),
        pick([130, 200]),
        130,
        kinds[i % kinds.length],
      ),
    );
  });

  test('svd keeps the small singular values of a large matrix whose columns are scaled', async () => {
    const stream = testStream();
    const a = place(
      stream,
      await evaluate('float64', 'random((300, 130)) * np.logspace(0, -12, 130)'),
    );
    const { s } = await math.svd(stream, a);
    await assertInNumPy('close(s, np.linalg.svd(a, compute_uv=False), 1e-9 * s)', { a, s });
  });

  test('solve and inverse take each small size, with any number of right-hand sides', async () => {
    const stream = testStream();
    await expectCases(33, async (describe, i) => {
      const [dtype, n] = [pick(dtypes), i + 1];
      const a = place(stream, await evaluate(dtype, general, { shape: [3, n, n] }));
      const b = place(stream, await random(dtype, [n, pick([31, 32, 33, 100])]));
      describe(a, b);
      const [x, inverse] = [await math.solve(stream, a, b), await math.inverse(stream, a)];
      // Without pivoting, such matrices would leave larger residuals.
      const check = `
for x, b in (x, b), (inverse, np.eye(n)):
    close(a @ x, np.broadcast_to(b, x.shape), eps * norm * abs(x).max(-2, keepdims=True) / 8)`;
      await assertInNumPy(preamble + check, { a, b, x, inverse, dtype });
    });
  });

  test.for(dtypes)('solve finds that a small matrix of %s has two equal rows', async (dtype) => {
    const a = place(testStream(), await evaluate(dtype, 'random((5, 6))[[0, 1, 2, 3, 4, 1]]'));
    expect((await rejectionOf(math.solve(testStream(), a, a))).code).toBe('ERR_SINGULAR_MATRIX');
  });

  const failures = [
    [
      'solve',
      'ERR_SINGULAR_MATRIX',
      0,
      'is singular: its pivot in column 2 is zero or out of range',
    ],
    [
      'inverse',
      'ERR_SINGULAR_MATRIX',
      0,
      'is singular: its pivot in column 2 is zero or out of range',
    ],
    [
      'solveTriangular',
      'ERR_SINGULAR_MATRIX',
      0,
      'is singular: its pivot in column 2 is zero or out of range',
    ],
    ...[0, -1].map((value) => [
      'cholesky',
      'ERR_NOT_POSITIVE_DEFINITE',
      value,
      'is not positive definite, as its first 3 rows and columns show',
    ]),
    ...Object.keys(solvers).map((name, i) => [
      name,
      'ERR_NOT_FINITE',
      i % 2 ? 'np.nan' : '-np.inf',
      'has a NaN or an infinity',
    ]),
  ];

  test.for(failures)(
    '%s rejects with %s for %s, naming the first such matrix',
    async ([name, code, value, reason]) => {
      const stream = testStream();
      const options = name === 'solveTriangular' ? { lower: true } : {};
      // Both the batched forms and the others.
      for (const n of [4, 300]) {
        const diagonals = `np.where((np.arange(n) == 2) & (np.arange(6).reshape(2, 3, 1) >= 4), ${value}, 1)`;
        const a = place(
          stream,
          await evaluate(pick(dtypes), `np.where(np.eye(n), ${diagonals}[..., None], 0)`, { n }),
        );
        const rest = [
          ...(solvers[name].hasB ? [stream.zeros([2, 1, 1, n, 1], a.dtype)] : []),
          options,
        ];
        const error = await rejectionOf(math[name](stream, a, ...rest));
        expect(error).toBeInstanceOf(math.LinAlgError);
        expect(error).toMatchObject({
          code,
          batchIndex: [1, 1],
          message: `${name} failed: a[1, 1] ${reason}`,
        });
        const alone = thrownBy(() => math[`${name}Sync`](stream, a.slice(1, 2), ...rest));
        expect(alone).toMatchObject({
          code,
          batchIndex: [],
          message: `${name} failed: a ${reason}`,
        });
        expect(await math[name](stream, a.slice(0), ...rest)).toBeDefined();
      }
    },
  );

  test("lstsq agrees with NumPy's by default, and solveTriangular with SciPy's", async () => {
    const stream = testStream();
    const a = place(stream, await evaluate('float64', 'random((30, 4))[:, [0, 1, 2, 3, 1]]'));
    const b = place(stream, await random('float64', [30]));
    const { x, rank } = await math.lstsq(stream, a, b);
    const [t, c] = [a.slice({ stop: 5 }), b.slice({ stop: 5 })];
    const y = await math.solveTriangular(stream, t, c, { lower: false });
    const check = `
close(x, np.linalg.lstsq(a, b)[0], 1e-12)
assert rank == 4
close(y, scipy.linalg.solve_triangular(t, c), 1e-12 * abs(y).max())`;
    await assertInNumPy(check, { a, b, x, rank, t, c, y });
  });

  test('lstsq fits a line of float32 through many points, as NumPy does', async () => {
    const stream = testStream();
    const a = place(
      stream,
      await evaluate('float32', 'np.vander(np.linspace(0, 1000, 10_000), 2)'),
    );
    const b = place(stream, await evaluate('float32', 'a @ [2, 500]', { a }));
    const { x, rank } = await math.lstsq(stream, a, b);
    await assertInNumPy('close(x, [2, 500], 1e-3)\nassert rank == 2', { x, rank });
  });

  test.for([
    ['cholesky', '[[1e-30, 0, 1e30], [0, 1, 1], [1e30, 1, 1]]', 'ERR_NOT_POSITIVE_DEFINITE'],
    ['inverse', '[[4e-40, 1e-40], [1e-40, 3e-40]]', 'ERR_SINGULAR_MATRIX'],
    ['lu', '[[3e38, 3e38], [-3e38, 3e38]]', 'ERR_NOT_FINITE'],
  ])('%s rejects %s, alone or in a batch, rather than give NaN', async ([name, matrix, code]) => {
    const stream = testStream();
    const batch = place(stream, await evaluate('float32', `[${matrix}] * 2`), true);
    for (const a of [batch, batch.slice(0)])
      expect((await rejectionOf(math[name](stream, a))).code).toBe(code);
  });

  test('a matrix that is broadcast is not copied for each right-hand side', async () => {
    const stream = testStream();
    const a = stream.zeros([2, 1, 2000, 2000], 'float32');
    stream.fill(a.reshape([2, -1]).slice({}, { step: 2001 }), 2);
    const b = stream.empty([10_000, 2000, 1], 'float32');
    stream.fill(b, 6);
    for (const x of [
      await math.solve(stream, a, b),
      await math.solveTriangular(stream, a, b, { lower: true }),
    ])
      expect(await stream.download(x.slice(1, -1))).toEqual(new Float32Array(2000).fill(3));
  });

  test.for([1500, 6000])(
    'a process that exits in the SVD of %i rows keeps its exit code',
    async (n) => {
      const script = `
      import { Device } from '@cuda-ts/core';
      import { svd } from '@cuda-ts/math';
      const stream = Device.get().createStream();
      const a = (await stream.upload(Float32Array.from({ length: ${n} ** 2 }, (_, i) => Math.sin(i * i)))).reshape([${n}, -1]);
      await svd(stream, a.slice({ stop: 200 }, { stop: 200 }));
      svd(stream, a);
      setTimeout(() => process.exit(7), 100);`;
      expect(await runScriptAsync(script)).toEqual(printed('', 7));
    },
  );

  test('reads its inputs as they are at the call, so they may change or close at once', async () => {
    const stream = testStream();
    const [a, b] = [
      await evaluate('float64', wellConditioned, { shape: [50, 50] }),
      await random('float64', [50]),
    ];
    const [left, right] = [stream.uploadSync(a), stream.uploadSync(b)];
    const pending = Array.from({ length: 20 }, () => math.solve(stream, left, right));
    const blocking = math.solveSync(stream, left, right);
    stream.fill(left, 0);
    right.close();
    for (const x of [blocking, ...(await Promise.all(pending))])
      await assertInNumPy('close(x, np.linalg.solve(a, b), 1e-13)', { a, b, x });
  });
});
