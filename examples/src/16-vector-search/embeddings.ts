import assert from 'node:assert/strict';
import { lazy, map, nonzero, sum } from '@cuda-ts/compute';
import type { DeviceArray, Stream } from '@cuda-ts/core';
import { loadNpy } from '@cuda-ts/core/files';

/** So that a query fits in a request. */
const mostDimensions = 16_384;

/** Reads a matrix, and scales each row to a length of 1. A row of zeros stays as it is. */
export async function loadEmbeddings(
  stream: Stream,
  file: string,
): Promise<DeviceArray<'float32'>> {
  const matrix = await loadNpy(stream, file, { dtype: 'float32' });
  const { shape, size } = matrix;
  assert(
    shape.length === 2 && size > 0 && shape[1] <= mostDimensions,
    `${file} must have rows of 1 to ${mostDimensions} numbers, and its shape is [${shape.join(', ')}].`,
  );

  const squares = lazy([matrix], (x) => x * x, { dtype: 'float64' });
  using sums = sum(stream, squares, { axis: 1, keepDims: true });
  // To topk, NaN is the greatest, so one such row would win every search.
  using broken = await nonzero(
    stream,
    lazy([sums], (x) => !Number.isFinite(x)),
  );
  const [row] = await stream.download(broken);
  assert(row === undefined, `${file} has NaN or an infinity in row ${row}.`);

  return map(stream, [matrix, sums], (x, sum) => x && x / Math.sqrt(sum), { into: matrix });
}
