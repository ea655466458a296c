// Checks the arguments of a transform, and works out its shapes by NumPy's rules.
import {
  checkAxis,
  checkInteger,
  checkOneOf,
  checkOptions,
  outOfRange,
  sizeOf,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { checkArray, complexOf, floatNames, realOf, type View } from '../engine/dtypes.js';
import { checkInto, checkShapeOfInto } from '../engine/job.js';
import type { FloatName } from '../types.js';
import type { Kind, Transform } from './route.js';

export type FftName = 'fft' | 'ifft' | 'rfft' | 'irfft';

export interface Call extends Transform {
  readonly x: View<FloatName>;
  readonly into: View | undefined;
  readonly isInverse: boolean;
  readonly scale: number;
}

const kinds: Readonly<Record<FftName, Kind>> = {
  fft: 'c2c',
  ifft: 'c2c',
  rfft: 'r2c',
  irfft: 'c2r',
};
const known = ['axes', 'length', 'norm', 'into', 'signal'];
const realNames: readonly FloatName[] = ['float32', 'float64'];

function checkAxes(axes: unknown, shape: readonly number[]): number[] {
  if (!Array.isArray(axes)) throw wrongType('axes', 'a list of one to three axes', axes);
  if (axes.length < 1 || axes.length > 3)
    throw outOfRange('axes', 'a list of one to three axes', axes);
  const checked = Array.from(axes, (axis, i) => checkAxis(`axes[${i}]`, axis, shape));
  if (new Set(checked).size < checked.length) throw wrongValue('axes', 'all different', axes);
  return checked;
}

function checkLengths(length: unknown, defaults: number[]): number[] {
  if (length === undefined) return defaults;
  if (!Array.isArray(length)) return defaults.with(-1, checkInteger('length', length, 1));
  if (length.length !== defaults.length)
    throw wrongValue('length', `a number, or a list of ${defaults.length} as axes is`, length);
  return Array.from(length, (each, i) => checkInteger(`length[${i}]`, each, 1));
}

export function checkTransform(name: FftName, array: unknown, options: unknown): Call {
  const kind = kinds[name];
  const x = checkArray('x', array, kind === 'r2c' ? realNames : floatNames);
  checkOptions(name, options, known);
  const {
    axes: asked = [-1],
    length,
    norm = 'backward',
    into: given,
    signal,
  } = options as Record<string, unknown>;
  (signal as AbortSignal | undefined)?.throwIfAborted();
  const axes = checkAxes(asked, x.shape);
  const last = axes.at(-1) as number;
  const lengths = checkLengths(
    length,
    axes.map((axis) => {
      const extent = x.shape[axis] as number;
      return kind === 'c2r' && axis === last ? 2 * (extent - 1) : extent;
    }),
  );
  if (lengths.some((each) => each < 1)) {
    const expected =
      kind === 'c2r'
        ? 'of at least two bins along the last of axes, and one along the others'
        : 'of at least one element along each of axes';
    throw outOfRange('The shape of x', expected, x.shape, 'Or give a length');
  }

  const signalShape = x.shape.map((extent, axis) => lengths[axes.indexOf(axis)] ?? extent);
  const bins = Math.floor((lengths.at(-1) as number) / 2) + 1;
  const [real, complex] = [realOf(x.dtype), complexOf(x.dtype)];
  const signals = { dtype: kind === 'c2c' ? complex : real, shape: signalShape };
  const spectra = {
    dtype: complex,
    shape: kind === 'c2c' ? signalShape : signalShape.with(last, bins),
  };
  const isInverse = name.startsWith('i');
  const [input, output] = isInverse ? [spectra, signals] : [signals, spectra];
  const into = checkInto(given, output.dtype);
  checkShapeOfInto(into, output.shape);

  const way = checkOneOf('norm', norm, ['backward', 'ortho', 'forward']);
  const isScaled = way === (isInverse ? 'backward' : 'forward');
  const scale =
    way === 'ortho' ? 1 / Math.sqrt(sizeOf(lengths)) : isScaled ? 1 / sizeOf(lengths) : 1;
  return { kind, axes, lengths, input, output, x, into, isInverse, scale };
}
