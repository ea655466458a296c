// The client's side of each route: how often it is asked for, what is sent, and the right answer.
import { below, pick } from '../chance.js';

/** Small and whole, so that float32 gives exact results. */
const all = Float32Array.from({ length: 2 ** 22 }, () => below(17) - 8);

function numbers(length) {
  const start = below(all.length - length);
  return all.slice(start, start + length);
}

/** Of 200 lengths, so that the caches that go by shape are full after the warm-up. */
const upTo = (most) => () => numbers(Math.ceil(2 * (most / 2) ** (below(200) / 199)));
const square = () => numbers(pick([4, 17, 64, 96]) ** 2);

function timesTranspose(x) {
  const n = Math.sqrt(x.length);
  return x.map((_, at) => {
    let sum = 0;
    for (let k = 0; k < n; k++) sum += x[at - (at % n) + k] * x[(at % n) * n + k];
    return sum;
  });
}

function wellConditioned() {
  const x = square();
  const n = Math.sqrt(x.length);
  for (let i = 0; i < n; i++) x[i * n + i] = 16 * n;
  return x;
}

function oddSoFar(x) {
  let sum = 0;
  return x.map((v) => (sum += Math.abs(v) % 2));
}

const plus = (amount) => (x) => x.map((v) => v + amount);

export const routes = {
  launch: { weight: 30, input: upTo(2 ** 21), answer: plus(1) },
  graph: { weight: 10, input: upTo(2 ** 16), answer: plus(3) },
  compile: { weight: 1, input: upTo(2 ** 12), answer: plus(2) },
  file: { weight: 2, input: upTo(2 ** 20), answer: (x) => x },
  shift: { weight: 10, input: upTo(2 ** 18), answer: (x) => x.slice(1) },
  overrun: { weight: 3, input: upTo(2 ** 12), error: 'ERR_OUT_OF_BOUNDS' },
  sort: { weight: 10, input: upTo(2 ** 17), answer: (x) => x.toSorted() },
  scan: { weight: 10, input: upTo(2 ** 18), answer: oddSoFar },
  filter: { weight: 10, input: upTo(2 ** 18), answer: (x) => x.filter((v) => v > 0) },
  matmul: { weight: 10, input: square, answer: timesTranspose },
  // More lengths than the cache has room for plans.
  fft: {
    weight: 6,
    input: () => numbers(16 * (1 + below(200))),
    answer: (x) => x,
    tolerance: 1e-3,
  },
  // It solves for the matrix's own first column.
  solve: {
    weight: 6,
    input: wellConditioned,
    answer: (x) => Float32Array.from({ length: Math.sqrt(x.length) }, (_, i) => Number(i === 0)),
    tolerance: 1e-4,
  },
  sparse: { weight: 4, input: upTo(2 ** 14), answer: (x) => x.map((v, i) => v * x.at(-1 - i)) },
  allReduce: { weight: 2, input: upTo(2 ** 12), answer: plus(1) },
  worker: { weight: 1, input: upTo(2 ** 16), answer: (x) => x.map((v) => 2 * v) },
};

const weighted = Object.entries(routes).flatMap(([name, { weight }]) => Array(weight).fill(name));

export const pickRoute = () => pick(weighted);

export function isRight(route, input, output) {
  const { answer, tolerance = 0 } = routes[route];
  const wanted = answer?.(input);
  return (
    wanted?.length === output.length && wanted.every((v, i) => Math.abs(v - output[i]) <= tolerance)
  );
}
