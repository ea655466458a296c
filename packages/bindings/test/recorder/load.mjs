// Importing this makes the recorder this process's toolkit and driver. Plain JavaScript, for child
// processes.
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL(`build/${process.env.CUDA_TS_MAJOR}`, import.meta.url));
process.env.CUDA_TS_TOOLKIT = root;
process.env.LD_LIBRARY_PATH = `${root}/lib`;

const module = { exports: {} };
process.dlopen(module, `${root}/lib/libcuda.so.1`);

/** The functions of recorder.cc. */
export const recorder = module.exports;
