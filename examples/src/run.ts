// Runs a numbered example: node examples/dist/run.js [number or name] [its arguments]
import { Device } from '@cuda-ts/core';
import { asksForListing, findExample, listing } from './catalogue.js';

function requireGpu(name: string): void {
  try {
    Device.get();
  } catch (error) {
    const [reason] = (error as Error).message.split('\n');
    throw Object.assign(new Error(`${name} needs a GPU. ${reason}`), { code: 'ERR_NO_GPU' });
  }
}

// The arguments that remain are the example's own.
const [wanted = ''] = process.argv.splice(2, 1);
try {
  if (asksForListing(wanted)) {
    console.log(listing);
  } else {
    const { name, entry } = findExample(wanted);
    requireGpu(name);
    await import(`./${entry}.js`);
  }
} catch (error) {
  // An error with a code is about the input, the machine or a result, and its message says it all.
  if (!(error instanceof Error && 'code' in error)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
