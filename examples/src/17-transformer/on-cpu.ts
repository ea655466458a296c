// The same block in plain JavaScript and in double precision, to check the GPU by.
import type { StridedMemoryView } from '@cuda-ts/core';
import type { Layer, Model } from './model.js';

type Row = number[];

const total = (row: Row): number => row.reduce((sum, x) => sum + x, 0);
const dot = (a: Row, b: Row): number => a.reduce((sum, x, i) => sum + x * b[i], 0);
const add = (a: Row[], b: Row[]): Row[] => a.map((row, i) => row.map((x, j) => x + b[i][j]));
const gelu = (x: number): number =>
  (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));

function rowsOf(matrix: StridedMemoryView<'float32'>): Row[] {
  return Array.from({ length: matrix.shape[0] }, (_, i) => [...matrix.slice(i).toTypedArray()]);
}

function linear(rows: Row[], { weight, bias }: Layer): Row[] {
  const [weights, biases] = [rowsOf(weight), bias.toTypedArray()];
  return rows.map((row) => weights.map((each, i) => dot(row, each) + biases[i]));
}

function layerNorm(rows: Row[], { weight, bias }: Layer): Row[] {
  const [weights, biases] = [weight.toTypedArray(), bias.toTypedArray()];
  return rows.map((row) => {
    const mean = total(row) / row.length;
    const deviation = Math.sqrt(total(row.map((x) => (x - mean) ** 2)) / row.length + 1e-5);
    return row.map((x, i) => ((x - mean) / deviation) * weights[i] + biases[i]);
  });
}

function softmax(row: Row): Row {
  const largest = Math.max(...row);
  const powers = row.map((x) => Math.exp(x - largest));
  const sum = total(powers);
  return powers.map((power) => power / sum);
}

function attention(packed: Row[], heads: number): Row[] {
  const size = packed[0].length / 3 / heads;
  const part = (at: number): Row[] => packed.map((row) => row.slice(at * size, (at + 1) * size));
  const ofHeads = Array.from({ length: heads }, (_, head) => {
    const [queries, keys, values] = [0, 1, 2].map((i) => part(i * heads + head));
    return queries.map((query) => {
      const shares = softmax(keys.map((key) => dot(query, key) / Math.sqrt(size)));
      return query.map((_, i) => total(values.map((value, token) => shares[token] * value[i])));
    });
  });
  return packed.map((_, token) => ofHeads.flatMap((rows) => rows[token]));
}

export function blockOnCpu(model: Model): number[] {
  const { norm1, pack, project, norm2, expand, shrink, heads } = model;
  const input = rowsOf(model.input);
  const x = add(input, linear(attention(linear(layerNorm(input, norm1), pack), heads), project));
  const hidden = linear(layerNorm(x, norm2), expand).map((row) => row.map(gelu));
  return add(x, linear(hidden, shrink)).flat();
}
