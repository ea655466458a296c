// Structs, vectors, complex numbers, axes and imports.
import { array, struct } from '@cuda-ts/core';
import { arrayOf } from '@cuda-ts/kernel';
import { storing } from '../runner/values.js';

export const Body = struct({ at: 'float32x3', mass: 'float64', id: 'uint8', alive: 'bool' });
const Packed = struct(
  { tag: 'int8', big: 'uint64', half: 'float16', int: 'int32' },
  { packed: true },
);
const Tree = struct({ body: Body, grid: array(array('int16', 3), 2) });

export const bodyOf = (i) => ({
  at: [i, -i, i / 4],
  mass: i / 10,
  id: 250 + i,
  alive: i % 2 === 0,
});
const bodies = [0, 1, 2, 3].map(bodyOf);
const zeros = (length) => Array(length).fill(0);
const matrix = [
  [1, 2, 3],
  [4, 5, 6],
];

function horner(coefficients, x) {
  let sum = 0;
  for (const each of coefficients) sum = sum * x + each;
  return sum;
}

export const elementCases = [
  {
    name: 'fields convert as typed arrays do',
    signature: [arrayOf(Body), 'float64'],
    args: [bodies, 0.1],
    block: 4,
    body(gpu, all, step) {
      const body = all[gpu.index];
      body.id += 4;
      body.at[gpu.index % 3] += step;
      body.mass = body.id + body.at[0];
      body.alive = body.id > 100;
    },
  },
  {
    name: 'a reference keeps its element, and sees what others write to it',
    signature: [arrayOf(Body), 'float64[]'],
    args: [bodies, zeros(4)],
    body(gpu, all, out) {
      let i = gpu.index;
      const [first, second] = [all[i++], all[i++]];
      const { at, mass } = second;
      all[1].at[1] = 9;
      all[1].mass = 8;
      first.mass = i;
      let heaviest = all[0];
      for (const each of all) if (each.mass > heaviest.mass) heaviest = each;
      heaviest.id = 1;
      (i > 1 ? first : second).id--;
      [out[0], out[1], out[2], out[3]] = [at[1], mass, second.mass, heaviest.at[2]];
    },
  },
  {
    name: 'a whole struct is read before it is written',
    signature: [arrayOf(Body), Body],
    args: [bodies, bodyOf(5)],
    body(_, all, given) {
      const old = { ...all[1], at: [...all[1].at] };
      all[1] = all[2];
      all[2] = old;
      all[3].at = [all[3].at[2], all[3].at[0], all[3].at[1]];
      all[0] = { ...given, id: given.id + 2, mass: all[0].id };
    },
  },
  {
    name: 'a packed struct',
    signature: [arrayOf(Packed), Packed],
    args: [
      [0, 1].map((tag) => ({ tag, big: 5n, half: 1, int: -3 })),
      { tag: -128, big: 2n ** 63n, half: 0.5, int: 7 },
    ],
    block: 2,
    body(gpu, all, given) {
      const own = all[gpu.index];
      own.tag -= given.tag;
      own.big -= given.big * 3n;
      own.half += given.half / 3;
      own.int *= given.int * 2 ** 29;
    },
  },
  {
    name: 'structs and arrays inside a struct, with an index past an inner array',
    signature: [arrayOf(Tree, { rank: 2 })],
    args: [[[0, 1].map((i) => ({ body: bodyOf(i), grid: matrix }))]],
    block: 2,
    body(gpu, trees) {
      const { body, grid } = trees[0][gpu.index];
      for (const row of grid) for (let j = 0; j < row.length; j++) row[j] *= 10_000 + body.id;
      grid[0][gpu.index + 2] = -1;
      body.at[gpu.index + 2] = grid[1][gpu.index];
    },
  },
  {
    name: 'vectors',
    signature: ['uint8x4[]', 'float16x2[]', 'int64x2[]', 'float32x4'],
    args: [[[1, 2, 3, 250]], [[1, 2]], [[1n, -2n]], [0.5, 1.5, -2.5, 300]],
    body(gpu, bytes, halves, longs, scale) {
      const [r, , b, ...rest] = bytes[0];
      bytes[0] = [b * scale[3], r * scale[2], rest[0] + 10, bytes[0].length];
      halves[0][gpu.index + 1] /= 3;
      for (const each of scale) halves[0][0] += each;
      longs[0] = [longs[0][1] << 62n, longs[0][0] << 63n];
    },
  },
  {
    name: 'complex numbers',
    signature: ['complex64[]', 'complex128[]', 'complex128'],
    args: [[{ re: 1, im: -0 }], [{ re: 0.1, im: 0.2 }], { re: -0.7, im: 0.3 }],
    body(_, small, large, c) {
      const times = (a, b) => ({ re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re });
      let z = { ...large[0] };
      for (let i = 0; i < 5; i++) z = times(z, c);
      large[0] = times(large[0], z);
      small[0] = times(small[0], c);
    },
  },
  {
    name: 'rows, shapes and local arrays with axes',
    signature: ['const int32[][]', 'float64[][][]'],
    args: [matrix, [matrix, matrix]],
    grid: 2,
    body(gpu, from, to) {
      const [rows, columns] = from.shape;
      const own = to[gpu.blockIdx.x];
      for (let i = 0; i < rows; i++) {
        const fresh = gpu.local('uint8', [3, 2]);
        for (let j = 0; j < columns; j++) fresh[j][0] += from[i][j] * 100 + gpu.index;
        for (let j = 0; j < own.shape[1]; j++) own[i][j] = fresh[2 - j][0] / from[i].length;
      }
    },
  },
  {
    name: 'each axis has its own bounds',
    signature: ['float32[][]'],
    args: [matrix],
    body(gpu, m) {
      m[0][gpu.index + 3] = -1;
      m[gpu.index + 2][0] = -2;
      m[0][0] = m[1][gpu.index - 1];
    },
  },
  {
    name: 'a local array of structs',
    signature: [arrayOf(Body)],
    args: [bodies],
    options: { imports: { Body } },
    body(gpu, all) {
      const stack = gpu.local(gpu.imports.Body, 4);
      for (let i = 1; i < 4; i++) stack[i] = all[i];
      for (let i = 0; i < 4; i++) all[i] = stack[3 - i];
    },
  },
  {
    name: 'imported tables, objects and functions',
    signature: ['float64[][]', 'int64[]'],
    args: [[0, 1, 2, 3].map(() => zeros(6)), [0n, 0n, 0n, 0n]],
    block: 4,
    options: {
      imports: {
        edges: [-0, Number.NaN, -Infinity, 2 ** 53 + 2],
        words: Uint32Array.of(0, 2 ** 32 - 1, 2 ** 31, 5),
        long: Float32Array.from({ length: 40 }, (_, i) => 1 / (i + 1)),
        bigs: [-1n, 2n ** 64n - 1n, 2n ** 100n + 5n, 0n],
        points: [0, 1, 2, 3].map((x) => ({ x, isOdd: x % 2 === 1, pair: [x / 3, -x] })),
        matrix,
        horner,
        round: Math.round,
      },
    },
    body({ index, imports }, out, bigs) {
      const { x, isOdd, pair } = imports.points[3 - index];
      out[index][0] = imports.edges[index];
      out[index][1] = imports.words[index] + 1;
      out[index][2] = imports.horner(imports.long, index / 3);
      out[index][3] = isOdd ? x : pair[index & 1];
      out[index][4] = imports.matrix[index >> 1][index % 3];
      out[index][5] = imports.round(-index / 2);
      bigs[index] = imports.bigs[index] >> 40n;
    },
  },
  {
    name: 'Math.f16round rounds once',
    signature: ['float64[]'],
    args: [
      [1 + 2 ** -11, 1 + 2 ** -11 + 2 ** -40, 65_519.999, 65_520, -(2 ** -25), 2 ** -25 + 2 ** -70],
    ],
    block: 6,
    body: (gpu, x) => (x[gpu.index] = Math.f16round(x[gpu.index])),
    reference: (gpu, x) => (x[gpu.index] = storing.float16(x[gpu.index])),
  },
  ...[
    ['float64', 2 ** -30],
    ['float32', 2 ** -14],
  ].map(([precision, small]) => ({
    name: `only gpu.fma is fused in ${precision}`,
    signature: [`${precision}[]`, precision],
    args: [zeros(2), 1 + small],
    options: { precision },
    body: (gpu, out, a) => ([out[0], out[1]] = [a * a - 1, gpu.fma(a, a, -1)]),
    reference: (_, out) => ([out[0], out[1]] = [2 * small, 2 * small + small * small]),
  })),
];
