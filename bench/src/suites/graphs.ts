import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder, startC, startNode, startPython } from '../harness/processes.js';
import { ours, type Suite } from '../harness/suite.js';

/** Each of its nodes is changed once in a batch, so that one run shows every change. */
const longChain = 200;
/** Few enough to fit the driver's queue, so that the host is timed and not the GPU. */
const replays = {
  unit: 'ns',
  calls: 150,
  warmUpBatches: 120,
  timedBatches: 100,
  batchesPerTurn: 5,
} as const;

export const graphs: Suite = {
  name: 'graphs',
  title: 'Graphs',
  needsGpu: true,
  cases: [
    {
      name: 'replay',
      title: 'Replay a chain of 10 kernels',
      ...replays,
    },
    {
      name: 'changeAndReplay',
      title: "Change one node's arguments and replay",
      ...replays,
    },
    {
      name: 'change',
      title: "Change one node's arguments",
      unit: 'ns',
      calls: longChain,
      warmUpBatches: 120,
      timedBatches: 100,
    },
  ],
  start() {
    const cubin = join(scratchFolder(), 'graphs.cubin');
    writeFileSync(cubin, Program.fromFile(benchPath('native/graphs.cu')).compileSync().bytes);
    const args = [cubin, String(longChain)];
    return [
      startC('graphs.cc', ['-I', findHeaders('cudart').path, findLibrary('cuda').path], args),
      startNode(ours, 'graphs', [String(longChain)]),
      ...['cuda.bindings', 'cuda.core', 'CuPy'].map((peer) =>
        startPython(peer, 'graphs.py', [peer, ...args]),
      ),
    ];
  },
};
