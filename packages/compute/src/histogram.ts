import type { ScalarName, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkInteger, outOfRange, sizeOf, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { checkKind, elementOf } from './engine/element.js';
import {
  call,
  converted,
  type Expression,
  indexInput,
  scalarInput,
  tableInput,
  type View,
} from './engine/expression.js';
import { InputModule, inputModules, tilingFor } from './engine/input-module.js';
import { type Job, optionNames, run } from './engine/job.js';
import { checkFinite, clamp } from './engine/numbers.js';
import { checkInput, loadable, outputOf, writeContiguous } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { storedContiguous } from './engine/store.js';
import type { Input, IntegerName, IntoOptions, Output } from './types.js';

/** Options of {@link bincount}. */
export interface BincountOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The result's length. Every value must be below it. */
  readonly bins: number;
}

/** Options of {@link histogram}. */
export interface HistogramOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The number of equal bins in `range`, or the edges of any bins, in ascending order. */
  readonly bins: number | Input<ScalarName>;
  /** The first edge and the last, for a number of bins. */
  readonly range?: readonly [low: number, high: number] | undefined;
}

/** They take 48 KiB, which every GPU gives a block. */
const mostPrivateBins = 12288;

const modules = inputModules();

/** `edges` are checked, if there are any. */
function count(job: Job, binOfEach: Expression, output: View, edges?: View): View {
  const input = loadable(job, binOfEach);
  const { shape, args } = input;
  const module = modules(input, [], () => {
    const tiling = tilingFor(input, { bytes: 64, pack: 8, packs: 4 }, 512);
    return new InputModule(input, tiling, { files: ['histogram.cu'], definitions: '' });
  });
  const [size, bins] = [sizeOf(shape), output.size];
  if (edges)
    job.launch(module, 'check_edges', { grid: Math.ceil(bins / 256), block: 256 }, [edges, bins]);
  // Each block adds its own counts to the result, so there are only enough to fill the GPU.
  const resident = 4 * job.target.device.properties.multiprocessorCount;
  const grid = clamp(resident, Math.ceil(size / 2 ** 31), Math.ceil(size / module.tile));
  const isPrivate = bins <= mostPrivateBins;
  const config = { grid, block: module.tiling.threads, sharedMemory: isPrivate ? 4 * bins : 0 };
  writeContiguous(job, output, args, (counts) => {
    job.fill(counts, 0);
    job.launch(module, 'count_bins', config, [
      ...args,
      counts,
      bins,
      isPrivate,
      size,
      module.layout.of(input),
    ]);
  });
  return output;
}

const bincountOptions = optionNames('bins', 'into');

/**
 * Counts how often each integer from 0 to `bins - 1` occurs. Any other rejects the stream's next wait
 * with `ERR_OUT_OF_BOUNDS`.
 */
export function bincount<Into extends StridedMemoryView<'int64'> = never>(
  target: WorkTarget,
  x: Input<IntegerName | 'bool'>,
  options: BincountOptions<Into>,
): NoInfer<Output<Into, 'int64'>> {
  return runOrReplay(
    target,
    { name: 'bincount', inputs: [x], options, known: bincountOptions },
    (job) => {
      const input = checkInput('x', x);
      checkKind('x', input.form.element, 'whole', 'Count other numbers with histogram()');
      const bins = checkInteger('bins', options.bins);
      const returns = elementOf('int64');
      const binOfEach = call({ name: 'own_bin', returns, takesChecks: true }, [
        input,
        indexInput(bins),
      ]);
      return count(job, binOfEach, outputOf(job, options.into, [bins], returns));
    },
  );
}
/** Compiles for such a call, off the event loop. */
bincount.prepare = preparing(bincount);

function evenBins(input: Expression, bins: number, range: unknown): Expression {
  if (!Array.isArray(range) || range.length !== 2)
    throw wrongType('range', '[low, high], for a number of bins', range);
  const [low, high] = [checkFinite('range[0]', range[0]), checkFinite('range[1]', range[1])];
  const [width, scale] = [(high - low) / bins, bins / (high - low)];
  if (!(low + width > low && high - width < high && Number.isFinite(width + scale))) {
    throw outOfRange('range', `ascending, with room for ${bins} bins of a finite width`, range);
  }
  // More than the rounding errors of an edge and of a value's place, in bins.
  const margin = 16 * Number.EPSILON * Math.max(-low, high) * scale;
  const operands = [input, indexInput(bins), ...[low, high, width, scale, margin].map(scalarInput)];
  return call({ name: 'even_bin', returns: elementOf('int64') }, operands);
}

const histogramOptions = optionNames('bins', 'range', 'into');

/**
 * Counts the values in each bin, as NumPy does in doubles. A bin includes its lower edge, and the last
 * also its upper one. NaN and values outside are not counted.
 * @example
 * ```ts
 * const counts = histogram(stream, x, { bins: 100, range: [0, 1] });
 * ```
 */
export function histogram<Into extends StridedMemoryView<'int64'> = never>(
  target: WorkTarget,
  x: Input<ScalarName>,
  options: HistogramOptions<Into>,
): NoInfer<Output<Into, 'int64'>> {
  return run('histogram', target, options, histogramOptions, (job) => {
    const input = checkInput('x', x);
    checkKind('x', input.form.element, 'real');
    const { bins, range, into } = options;
    const returns = elementOf('int64');
    if (typeof bins === 'number') {
      const binOfEach = evenBins(input, checkInteger('bins', bins, 1, 2 ** 30), range);
      return count(job, binOfEach, outputOf(job, into, [bins], returns));
    }
    const given = checkInput('bins', bins, 'a number, or edges in CUDA memory');
    const [length = 0, ...others] = given.shape;
    if (length < 2 || others.length > 0)
      throw wrongValue('The shape of bins', 'one axis with at least 2 edges', given.shape);
    if (range !== undefined) throw wrongValue('range', 'left out if bins has the edges', range);
    const doubles = converted('bins', given, elementOf('float64'));
    const output = outputOf(job, into, [length - 1], returns);
    const edges = storedContiguous(job, doubles);
    const operands = [input, indexInput(length - 1), tableInput(edges)];
    return count(job, call({ name: 'bin_between', returns }, operands), output, edges);
  });
}
/** Compiles for such a call, off the event loop. */
histogram.prepare = preparing(histogram);
