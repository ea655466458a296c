// What dense and sparse products have in common: their options, and what NumPy makes of them.
import { broadcastShapes } from '@cuda-ts/core/arguments';
import { oneIn, pick } from '../../../../test/chance.js';
import { narrowed, place } from './layouts.js';
import { assertInNumPy, evaluate, random, testStream } from './numpy.js';

function shapeOfProduct(a, b) {
  const batch = broadcastShapes(a.slice(0, -2), b.slice(0, -2));
  return [...batch, ...a.slice(-2, -1), ...(b.length > 1 ? b.slice(-1) : [])];
}

/** `before` is what `into` holds. */
export async function someOptions(a, b) {
  const stream = testStream();
  const shape = shapeOfProduct(a.shape, b.shape);
  const isNarrow = ['float16', 'bfloat16', 'int8'].includes(a.dtype);
  const asked = isNarrow && oneIn(3) ? 'float32' : undefined;
  const dtype = asked ?? (a.dtype === 'int8' ? 'int32' : a.dtype);
  const isComplex = dtype.startsWith('complex');
  const factor = () =>
    dtype === 'int32'
      ? pick([2, -3])
      : isComplex && oneIn(2)
        ? { re: 0.5, im: -2 }
        : pick([0.25, -1.5]);
  const options = asked ? { dtype } : {};
  let before;
  if (oneIn(3)) options.alpha = factor();
  if (oneIn(2)) {
    if (oneIn(2)) options.beta = factor();
    const isRead = options.beta || dtype === 'int32';
    before = await evaluate(dtype, isRead ? 'random(shape)' : 'np.full(shape, np.nan)', { shape });
    options.into = place(stream, before);
  }
  if (oneIn(3))
    options.bias = place(
      stream,
      await random(dtype, oneIn(4) ? narrowed(shape) : shape.slice(-1)),
      oneIn(2) || undefined,
    );
  if (!isComplex && oneIn(3))
    options.activation = dtype === 'int32' ? 'relu' : pick(['relu', 'gelu', 'gelu-tanh']);
  return { options, before };
}

// The sums may be off by a few roundings of their terms' size, and the result by one of its own.
const check = `
exact, size = alpha * (a @ b), abs(alpha) * (abs(a) @ abs(b))
if beta: exact, size = exact + beta * before, size + abs(beta * before)
# With a bias or an activation, some of the library's algorithms round the product first, as NumPy does.
rounding = EPSILON[dtype] * abs(exact) if bias is not None or activation else 0
if bias is not None: exact, size = exact + bias, size + abs(bias)
if activation: rounding = rounding + EPSILON[dtype] * abs(exact)
exact = activated(exact, activation)
summing = min(EPSILON[dtype], EPSILON['float32'])
slack = 2e-5 * size if activation == 'gelu-tanh' and summing > 1e-10 else 0
close(result, exact, 12 * summing * size + EPSILON[dtype] * abs(exact) + rounding + slack + (dtype == 'float16') * 2**-24)`;

export function assertProduct(result, a, b, options, before?) {
  const { alpha = 1, beta = 0, bias, activation } = options;
  const dtype = options.dtype ?? (a.dtype === 'int8' ? 'int32' : a.dtype);
  if (result.dtype !== dtype) throw new Error(`The dtype is ${result.dtype}`);
  return assertInNumPy(check, { result, a, b, alpha, beta, bias, activation, before, dtype });
}
