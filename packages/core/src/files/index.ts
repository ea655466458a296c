/**
 * Loads and saves arrays as NumPy's `.npy` files and as safetensors files.
 * @see docs/files.md
 * @packageDocumentation
 */
export type { LoadedArray, LoadOptions, LoadProgress } from './load.js';
export { loadNpy, type LoadNpyOptions, loadNpySync, saveNpy, saveNpySync } from './npy.js';
export {
  loadSafetensors,
  type LoadSafetensorsOptions,
  loadSafetensorsSync,
  type NamedTensors,
  type Safetensors,
  saveSafetensors,
  type SaveSafetensorsOptions,
  saveSafetensorsSync,
} from './safetensors.js';
export type { TensorInfo } from './safetensors-header.js';
export type { Savable } from './save.js';
