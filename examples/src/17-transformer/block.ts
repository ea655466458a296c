import { lazy, map, max, mean, sum, variance } from '@cuda-ts/compute';
import type { DeviceArray, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { matmul } from '@cuda-ts/math';
import type { Layer, Model } from './model.js';

type View = StridedMemoryView<'float32'>;
type Result = DeviceArray<'float32'>;

const eachRow = { axis: -1, keepDims: true };

function layerNorm(target: WorkTarget, x: View, { weight, bias }: Layer): Result {
  using means = mean(target, x, eachRow);
  using variances = variance(target, x, eachRow);
  return map(
    target,
    [x, means, variances, weight, bias],
    (x, mean, variance, weight, bias) => ((x - mean) / Math.sqrt(variance + 1e-5)) * weight + bias,
  );
}

function softmax(target: WorkTarget, x: View): Result {
  // Subtracting each row's largest keeps the powers from overflowing.
  using largest = max(target, x, eachRow);
  const powers = lazy([x, largest], (x, largest) => Math.exp(x - largest));
  using totals = sum(target, powers, eachRow);
  return map(target, [powers, totals], (power, total) => power / total);
}

/** Each row of `packed` is a token's query, key and value. */
function attention(target: WorkTarget, packed: View, heads: number): Result {
  const [tokens, width] = [packed.shape[0], packed.shape[1] / 3];
  // As [3, heads, tokens, size], the heads are a batch that matmul reads where it lies.
  const split = packed.reshape([tokens, 3, heads, -1]).permute([1, 2, 0, 3]);
  const [queries, keys, values] = [0, 1, 2].map((i) => split.slice(i));
  using scores = matmul(target, queries, keys.permute([0, 2, 1]), {
    alpha: Math.sqrt(heads / width),
  });
  using shares = softmax(target, scores);
  // Each head writes its own columns, so there is nothing to join afterwards.
  const joined = target.empty([tokens, width], 'float32');
  matmul(target, shares, values, { into: joined.reshape([tokens, heads, -1]).permute([1, 0, 2]) });
  return joined;
}

/** Updates `x`, which has a row for each token, in place. */
export function block(target: WorkTarget, x: View, model: Model): void {
  const { norm1, pack, project, norm2, expand, shrink, heads } = model;
  // PyTorch keeps a weight as [outputs, inputs].
  const transposed = ({ weight }: Layer): View => weight.permute([1, 0]);
  // The product itself adds to x, so a residual connection takes no pass of its own.
  const addToX = { into: x, beta: 1 };

  using normed1 = layerNorm(target, x, norm1);
  using packed = matmul(target, normed1, transposed(pack), { bias: pack.bias });
  using attended = attention(target, packed, heads);
  matmul(target, attended, transposed(project), { bias: project.bias, ...addToX });

  using normed2 = layerNorm(target, x, norm2);
  using hidden = matmul(target, normed2, transposed(expand), {
    bias: expand.bias,
    activation: 'gelu-tanh',
  });
  matmul(target, hidden, transposed(shrink), { bias: shrink.bias, ...addToX });
}
