// Runs a transformer block from a safetensors file, with its attention heads as views.
//
// block.ts is all the GPU's work. Give a file from ../../python/transformer_block.py to compare with
// PyTorch as well as with the CPU. Without one, this makes up the weights.
import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Device } from '@cuda-ts/core';
import { block } from './block.js';
import { loadModel, saveMadeUpModel } from './model.js';
import { blockOnCpu } from './on-cpu.js';

using stream = Device.get().createStream();
const given = process.argv.at(2);
const file = given ?? join(await mkdtemp(join(tmpdir(), 'transformer-')), 'block.safetensors');
if (given === undefined) await saveMadeUpModel(file);
const [onHost, model] = [await loadModel(null, file), await loadModel(stream, file)];
if (given === undefined) await rm(dirname(file), { recursive: true });

using x = stream.copy(model.input);
block(stream, x, model);
const output = await stream.download(x);

function compare(whose: string, expected: ArrayLike<number>): string {
  const error = output.reduce(
    (most, value, i) => Math.max(most, Math.abs(value - expected[i]) / (1 + Math.abs(expected[i]))),
    0,
  );
  // The exact GELU in place of its approximation would fail this.
  assert(error < 1e-4, `Mismatch: the output is up to ${error} from ${whose}`);
  return `${error.toExponential(1)} of ${whose}`;
}

const results = [compare("the CPU's", blockOnCpu(onHost))];
if (onHost.output) results.push(compare("the file's", onHost.output.toTypedArray()));
console.log(
  `Checked ${x.shape[0]} tokens with ${model.heads} heads: the output is within ${results.join(', and ')}.`,
);
