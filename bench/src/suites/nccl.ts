// The calls of @cuda-ts/nccl. Each contender is two ranks, in two processes that share the GPU.
import { dirname, join } from 'node:path';
import { Communicator } from '@cuda-ts/nccl';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import { scratchFolder, startNode, startProcess } from '../harness/processes.js';
import { together } from '../harness/ranks.js';
import { type Case, type Contender, ours, type Suite } from '../harness/suite.js';
import { buildWithNvcc, ifInstalled, leaveOut, writeCubin } from './on-gpu.js';

type Started = Promise<Contender | undefined>;

const [smallCount, largeCount] = [256, 2 ** 22];
const targets = [{ of: 'C', times: 1.1 }];

/** Few, since each takes milliseconds to run while the ranks take turns on the GPU. */
const queued = { unit: 'ns', calls: 50, warmUpBatches: 3, timedBatches: 20, targets } as const;
const awaited = { unit: 'ms', calls: 3, warmUpBatches: 1, timedBatches: 10, targets } as const;

const cases: Case[] = [
  { name: 'allReduce', title: '`allReduce` of 256 `float32`, in place', ...queued },
  { name: 'sendRecv', title: 'A group of one `send` and one `recv`', ...queued },
  { name: 'allGather', title: '`allGather` into an array', ...queued },
  { name: 'allReduceAndWait', title: '`allReduce` of 16 MiB, and its wait', ...awaited },
];

function startPair(start: (args: string[], env: NodeJS.ProcessEnv) => Started): Started {
  const startRank = (rank: number): Started =>
    start([rank, smallCount, largeCount].map(String), {
      // As `cuda-ts run --share-gpu` sets them.
      NCCL_HOSTID: `h${rank}`,
      NCCL_SOCKET_IFNAME: 'lo',
      NCCL_IB_DISABLE: '1',
      // NCCL logs to stdout, which carries the answers.
      NCCL_DEBUG: undefined,
    });
  return together([0, 1].map(startRank));
}

async function buildC(): Promise<string | undefined> {
  const headers = ifInstalled(() => findHeaders('nccl'));
  if (!headers) return undefined;
  const { path } = findLibrary('nccl');
  const linking = [path, '-rpath', dirname(path)].flatMap((each) => ['-Xlinker', each]);
  // The folder may be /usr/include, which must not hide the compiler's own C library.
  return buildWithNvcc(['nccl.cc'], ['-Xcompiler', `-idirafter${headers.path}`, ...linking]);
}

async function startC(): Started {
  const program = await buildC();
  if (!program) {
    console.error('C is left out, since it needs nvcc and nccl.h.');
    return undefined;
  }
  const files = [writeCubin('kernels'), join(scratchFolder(), 'id')];
  return startPair((args, env) => startProcess('C', program, [...args, ...files], env));
}

export const nccl: Suite = {
  name: 'nccl',
  title: 'Collectives',
  needsGpu: true,
  lacks: () => (ifInstalled(() => findLibrary('nccl')) ? undefined : 'NCCL'),
  cases,
  start() {
    const id = Communicator.createId();
    return [
      startC().catch(leaveOut),
      startPair((args, env) => startNode(ours, 'nccl', [...args, id], env)),
    ];
  },
};
