import { checkOneOf } from './checks.js';

/** `'sanitize'` is for a run under compute-sanitizer, from which poison and guard bands would hide errors. */
export type DebugMode = 'off' | 'on' | 'sanitize';

/**
 * NVRTC puts the working folder into line information. This stands in for it, so that code holds no
 * path of the machine. On Linux it still resolves to that folder.
 */
export const anyWorkingFolder = '/proc/self/cwd';

const modes = { '0': 'off', '1': 'on', sanitize: 'sanitize' } as const;
let mode: DebugMode | undefined;

function readMode(): DebugMode {
  const values = Object.keys(modes) as (keyof typeof modes)[];
  const value = process.env.CUDA_TS_DEBUG || '0';
  return modes[checkOneOf('The environment variable CUDA_TS_DEBUG', value, values)];
}

/** What `CUDA_TS_DEBUG` asks for. It is read at the first use and not at import, so that a script can still set the variable. */
export function debugMode(): DebugMode {
  return (mode ??= readMode());
}
