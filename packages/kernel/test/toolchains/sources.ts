import { sourceOf } from '../runner/case.js';

/** The C++ of each kernel, or its refusal. */
export function sourcesOf(kernels) {
  return Object.keys(kernels).map((name) => {
    try {
      return { name, source: sourceOf(kernels[name]) };
    } catch (error) {
      return { name, refusal: error.message };
    }
  });
}
