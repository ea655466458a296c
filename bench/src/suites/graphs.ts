import { startNode, startPython } from '../harness/processes.js';
import { ours, type Suite } from '../harness/suite.js';
import { startCOnGpu, writeCubin } from './on-gpu.js';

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
      batchesPerTurn: 5,
      targets: [{ of: 'C', times: 1.5 }],
    },
  ],
  start() {
    const args = [writeCubin('graphs'), String(longChain)];
    return [
      startCOnGpu('graphs', args),
      startNode(ours, 'graphs', [String(longChain)]),
      ...['cuda.bindings', 'cuda.core', 'CuPy'].map((peer) =>
        startPython(peer, 'graphs.py', [peer, ...args]),
      ),
    ];
  },
};
