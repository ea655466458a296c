import assert from 'node:assert/strict';
import type { StridedMemoryView } from '@cuda-ts/core';
import type { Neighbour } from './search.js';

function cosine(row: Float32Array, vector: number[]): number {
  let [product, rowSquared, vectorSquared] = [0, 0, 0];
  for (let i = 0; i < row.length; i++) {
    product += row[i] * vector[i];
    rowSquared += row[i] * row[i];
    vectorSquared += vector[i] * vector[i];
  }
  return product && product / Math.sqrt(rowSquared * vectorSquared);
}

/** Sends one query, and compares the answer with the CPU's search of every row. */
export async function checkRequest(
  url: string,
  embeddings: StridedMemoryView<'float32'>,
  vector: number[],
  k: number,
): Promise<void> {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify({ vector, k }) });
  assert(response.ok, `The service answered ${response.status}`);
  const found = (await response.json()) as Neighbour[];
  assert(
    new Set(found.map(({ row }) => row)).size === k,
    `Mismatch: there are not ${k} different rows`,
  );

  const [rows, dimensions] = embeddings.shape;
  const all = embeddings.toTypedArray();
  const scores = new Float64Array(rows).map((_, row) =>
    cosine(all.subarray(row * dimensions, (row + 1) * dimensions), vector),
  );
  const ranked = scores.toSorted().reverse();
  // Rounding may swap rows that nearly tie, so ranks are compared by their scores.
  for (const [rank, { row, score }] of found.entries()) {
    const isRight = [scores[row], ranked[rank]].every((each) => Math.abs(each - score) < 1e-5);
    assert(isRight, `Mismatch: neighbour ${rank} is not row ${row} with a score of ${score}`);
  }
}
