// Importing this makes the fake the driver of this process. Plain JavaScript, for child processes.
import { fileURLToPath } from 'node:url';

const module = { exports: {} };
process.dlopen(module, fileURLToPath(new URL('build/libcuda.so.1', import.meta.url)));

/** The functions of control.cc. pathfinder prefers a driver that is loaded already. */
export const fake = module.exports;
