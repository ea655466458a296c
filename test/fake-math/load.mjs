// Importing this makes the fakes the math libraries and the driver of this process, which must not
// have selected its toolkit yet. Plain JavaScript, for child processes.
import { fileURLToPath } from 'node:url';
import { majorOf, toolkitWithFakes } from './toolkit.mjs';

export { fake } from '../fake-driver/load.mjs';

const root = (process.env.CUDA_TS_TOOLKIT = toolkitWithFakes(process.env.CUDA_TS_TOOLKIT));

const module = { exports: {} };
const built = new URL(`build/${majorOf(root)}/fake-math.so`, import.meta.url);
process.dlopen(module, fileURLToPath(built));

/** The functions of control.cc. */
export const fakeMath = module.exports;
