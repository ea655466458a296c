import { fftPlans } from './fft/transform.js';
import { productPlans } from './matmul/dense.js';

/**
 * Gives up the plans of products and FFTs, and so the device memory of cuFFT's tables. Queued work
 * and graphs are not affected, and the next call plans again.
 * @see docs/math-reference.md#plans-and-handles
 */
export function clearPlans(): void {
  fftPlans.clear();
  productPlans.clear();
}
