import { type Best, topk } from '@cuda-ts/compute';
import type { DeviceArray, Stream } from '@cuda-ts/core';
import { matmul } from '@cuda-ts/math';

export interface Neighbour {
  row: number;
  /** The cosine of its angle to the query. */
  score: number;
}

export interface Index {
  dimensions: number;
  mostNeighbours: number;
  /** Takes a vector of length 1, and gives the nearest row first. Any number may be under way. */
  search(vector: Float32Array, k: number): Promise<Neighbour[]>;
}

/** The rows of `embeddings` have a length of 1, so their products with a query are cosines. */
export function createIndex(stream: Stream, embeddings: DeviceArray<'float32'>): Index {
  const [rows, dimensions] = embeddings.shape;
  const mostNeighbours = Math.min(rows, 100);
  const query = stream.zeros(dimensions, 'float32');
  let best!: Best<'float32', 'int32'>;
  // Planning, compiling and allocating happen here, once, and in no request.
  using definition = stream.capture((builder) => {
    using scores = matmul(builder, embeddings, query);
    best = topk(builder, scores, mostNeighbours, { indexDType: 'int32' });
  });
  const graph = definition.instantiate();

  async function search(vector: Float32Array, k: number): Promise<Neighbour[]> {
    using own = await stream.upload(vector);
    // All requests share the graph's arrays. That needs no lock, because nothing is awaited from
    // this copy until both downloads are queued, and the stream keeps that order.
    stream.copy(own, query);
    graph.launch(stream);
    const [indices, scores] = await Promise.all([
      stream.download(best.indices),
      stream.download(best.values),
    ]);
    return Array.from(indices.subarray(0, k), (row, i) => ({ row, score: scores[i] }));
  }

  return { dimensions, mostNeighbours, search };
}
