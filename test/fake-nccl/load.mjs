// Importing this makes the fakes the NCCL and the driver of this process, which must not have
// selected its toolkit yet. Plain JavaScript, for child processes.
import { fileURLToPath } from 'node:url';
import { toolkitWithFakes } from '../fake-math/toolkit.mjs';

export { fake } from '../fake-driver/load.mjs';

process.env.CUDA_TS_TOOLKIT = toolkitWithFakes(process.env.CUDA_TS_TOOLKIT);

const module = { exports: {} };
process.dlopen(module, fileURLToPath(new URL('build/libnccl.so.2', import.meta.url)));

/** The functions of control.cc. */
export const fakeNccl = module.exports;
