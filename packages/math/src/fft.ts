import type { StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkTarget } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { runChecked } from './engine/run.js';
import { checkTransform, type FftName } from './fft/arguments.js';
import { prepareTransform, queueTransform } from './fft/transform.js';
import type { ComplexOf, FloatName, IntoOptions, Output, RealName, RealOf } from './types.js';

/** Options of {@link fft}, {@link ifft}, {@link rfft} and {@link irfft}. */
export interface FftOptions<Into> extends IntoOptions<Into> {
  /** One to three axes, by default the last. A real transform halves the last of these. */
  readonly axes?: readonly number[] | undefined;
  /**
   * The signal's length along the last of `axes`, or along each. The input is cut, or padded with
   * zeros, to fit.
   */
  readonly length?: number | readonly number[] | undefined;
  /** Which direction divides by the length: by default the inverse. `'ortho'` shares it. */
  readonly norm?: 'backward' | 'ortho' | 'forward' | undefined;
}

/** Plans in the background, so that the same call then does not block. It queues nothing. */
export type PrepareFft<D extends FloatName> = (
  target: WorkTarget,
  x: StridedMemoryView<D>,
  options?: FftOptions<StridedMemoryView<FloatName>>,
) => Promise<void>;

function queue<Result>(name: FftName, target: WorkTarget, x: unknown, options: unknown): Result {
  return queueTransform(checkTarget(name, target), checkTransform(name, x, options)) as Result;
}

function preparing<D extends FloatName>(name: FftName): PrepareFft<D> {
  function* steps(target: WorkTarget, x: unknown, options: unknown): Steps<void> {
    yield* prepareTransform(
      checkTarget('prepare', target).device,
      checkTransform(name, x, options),
    );
  }
  return (target, x, options = {}) => runChecked(steps(target, x, options), options);
}

/**
 * The discrete Fourier transform of a real or complex signal, of any length.
 * @example
 * ```ts
 * const spectrum = fft(stream, image, { axes: [0, 1] });
 * ```
 * @see docs/math.md#take-fourier-transforms
 */
export function fft<D extends FloatName, Into extends StridedMemoryView<ComplexOf<D>> = never>(
  target: WorkTarget,
  x: StridedMemoryView<D>,
  options: FftOptions<Into> = {},
): NoInfer<Output<Into, ComplexOf<D>>> {
  return queue('fft', target, x, options);
}

/** Plans it in the background. */
fft.prepare = preparing<FloatName>('fft');

/**
 * The inverse of {@link fft}.
 * @see docs/math.md#take-fourier-transforms
 */
export function ifft<D extends FloatName, Into extends StridedMemoryView<ComplexOf<D>> = never>(
  target: WorkTarget,
  x: StridedMemoryView<D>,
  options: FftOptions<Into> = {},
): NoInfer<Output<Into, ComplexOf<D>>> {
  return queue('ifft', target, x, options);
}

/** Plans it in the background. */
ifft.prepare = preparing<FloatName>('ifft');

/**
 * The transform of a real signal of `n` elements: the `floor(n / 2) + 1` bins that the rest mirror.
 * @see docs/math.md#take-fourier-transforms
 */
export function rfft<D extends RealName, Into extends StridedMemoryView<ComplexOf<D>> = never>(
  target: WorkTarget,
  x: StridedMemoryView<D>,
  options: FftOptions<Into> = {},
): NoInfer<Output<Into, ComplexOf<D>>> {
  return queue('rfft', target, x, options);
}

/** Plans it in the background. */
rfft.prepare = preparing<RealName>('rfft');

/**
 * The inverse of {@link rfft}. The bins do not tell whether the signal's length was odd, so say its
 * `length`: by default that is even.
 * @see docs/math.md#take-fourier-transforms
 */
export function irfft<D extends FloatName, Into extends StridedMemoryView<RealOf<D>> = never>(
  target: WorkTarget,
  x: StridedMemoryView<D>,
  options: FftOptions<Into> = {},
): NoInfer<Output<Into, RealOf<D>>> {
  return queue('irfft', target, x, options);
}

/** Plans it in the background. */
irfft.prepare = preparing<FloatName>('irfft');
