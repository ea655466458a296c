// The first search for a part of CUDA, each in a process of its own.
import { type Batch, type Contender, localContender, ours, type Suite } from '../harness/suite.js';
import {
  type Command,
  nodeModule,
  printedBy,
  python,
  pythonVersionOf,
  succeeded,
  timeOf,
} from '../harness/whole-process.js';

/** What to import from, and an expression that is true if something was found. */
type Search = readonly [from: string, found: string];

const inNode = {
  findLibrary: ['@cuda-ts/pathfinder', "library.findLibrary('nvrtc').path"],
  findHeaders: ['@cuda-ts/pathfinder', "library.findHeaders('cudart').path"],
  loadLibrary: ['@cuda-ts/bindings/nvrtc', 'library.nvrtcVersion()'],
  selectToolkit: ['@cuda-ts/pathfinder', 'library.selectToolkit().root'],
  survey: ['@cuda-ts/pathfinder', 'library.survey().toolkits[0].root'],
} satisfies Record<string, Search>;

/** It finds a library only by loading it. */
const inPython = {
  findHeaders: ['cuda.pathfinder', "library.find_nvidia_header_directory('cudart')"],
  loadLibrary: ['cuda.pathfinder', "library.load_nvidia_dynamic_lib('nvrtc').abs_path"],
} satisfies Record<string, Search>;

const nodeSearch = ([from, found]: Search): Command =>
  nodeModule(`
    import * as library from '${from}';
    const start = process.hrtime.bigint();
    if (${found}) process.exitCode = ${succeeded};
    const cost = process.hrtime.bigint() - start;
    console.log(String(cost));`);

const pythonSearch = ([from, found]: Search): Command =>
  python(
    [
      `import sys, time, ${from} as library`,
      'start = time.perf_counter_ns()',
      `found = ${found}`,
      'print(time.perf_counter_ns() - start)',
      `sys.exit(${succeeded} if found else 1)`,
    ].join('\n'),
  );

function casesOf(
  searches: Record<string, Search> & { loadLibrary: Search },
  commandOf: (search: Search) => Command,
): Record<string, () => Batch> {
  const alone = Object.entries(searches).map(
    ([name, search]) => [name, () => printedBy(commandOf(search))] as const,
  );
  return {
    ...Object.fromEntries(alone),
    loadInProcess: () => timeOf(commandOf(searches.loadLibrary)),
  };
}

async function cudaPathfinder(): Promise<Contender | undefined> {
  const name = 'cuda.pathfinder';
  const version = await pythonVersionOf(name);
  return version ? localContender(name, casesOf(inPython, pythonSearch), version) : undefined;
}

const titles = {
  findLibrary: "`findLibrary('nvrtc')`",
  findHeaders: "`findHeaders('cudart')`",
  loadLibrary: 'Find and load NVRTC',
  loadInProcess: 'The same, as a whole process',
  selectToolkit: '`selectToolkit()`',
  survey: '`survey()`',
};

export const searching: Suite = {
  name: 'searching',
  title: 'Finding CUDA',
  needsGpu: false,
  cases: Object.entries(titles).map(([name, title]) => ({
    name,
    title,
    unit: 'ms',
    calls: 1,
    warmUpBatches: 1,
    timedBatches: 11,
  })),
  start: () => [
    Promise.resolve(localContender(ours, casesOf(inNode, nodeSearch))),
    cudaPathfinder(),
  ],
};
