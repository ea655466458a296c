import { checkOptions, invalidType } from '../arguments.js';
import type { InstallControls } from './types.js';

export function checkInstallOptions(options: InstallControls, keys: readonly string[]): void {
  checkOptions(options, [...keys, 'signal', 'onProgress']);
  const { signal, onProgress } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw invalidType('options.signal', 'an AbortSignal', signal);
  }
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw invalidType('options.onProgress', 'a function', onProgress);
  }
}
