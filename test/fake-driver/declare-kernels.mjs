// The fake cannot read a cubin, and a graph's node needs the parameters of its kernel. Importing this
// tells it those of core's copies, and of all that core compiles from now on.
import { Program } from '@cuda-ts/core';
import { jobBytes, words } from '../../packages/core/dist/work/copy-ptx.js';
import { fake } from './load.mjs';

for (const word of words) {
  for (const kind of ['copy', 'transpose']) fake.declareKernel(kind + word, [jobBytes]);
}

function declared(code) {
  for (const name of code.kernelNames) {
    const { symbol, parameters } = code.getKernel(name);
    const hidden = symbol.includes('checks') ? [16] : [];
    fake.declareKernel(symbol, [...parameters.map(({ size }) => size), ...hidden]);
  }
  return code;
}

// oxlint-disable-next-line typescript/unbound-method
const { compile, compileSync } = Program.prototype;
Program.prototype.compileSync = function (...args) {
  return declared(compileSync.apply(this, args));
};
Program.prototype.compile = function (...args) {
  return compile.apply(this, args).then(declared);
};
