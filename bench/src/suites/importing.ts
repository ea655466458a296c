// Whole processes that do nothing but import a library: their time, and their memory.
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { benchPath } from '../harness/processes.js';
import {
  type Batch,
  type Case,
  type Contender,
  localContender,
  ours,
  type Suite,
} from '../harness/suite.js';

const bare = 'node -e 0';

/** A process ends with this once it has seen an export. Printing would cost it milliseconds. */
const imported = 42;

const options = {
  cwd: benchPath('.'),
  // Node 20 reads those certificates as it starts, which can triple the time of a bare process.
  env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
  encoding: 'utf8',
} as const;

function timeOf(program: string, args: readonly string[], expected = imported): Batch {
  const start = process.hrtime.bigint();
  const { status } = spawnSync(program, args, {
    ...options,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  return { cost: Number(process.hrtime.bigint() - start), confirmed: Number(status === expected) };
}

/** The process prints its resident bytes. */
function memoryOf(program: string, args: readonly string[], expected = imported): Batch {
  const { status, stdout } = spawnSync(program, args, options);
  const cost = Number(stdout);
  return { cost, confirmed: Number(status === expected && cost > 0) };
}

const node = process.execPath;
const asModule = (script: string): string[] => ['--input-type=module', '-e', script];
const printMemory = 'console.log(String(process.memoryUsage.rss()))';

function bareNode(): Contender {
  const time = (): Batch => timeOf(node, ['-e', '0'], 0);
  const memory = (): Batch => memoryOf(node, ['-e', printMemory], 0);
  return localContender(bare, {
    import: time,
    require: time,
    'import-all': time,
    'import-rss': memory,
  });
}

/** `exported` is a function of the package. */
function nodeLibrary(name: string, from: string, exported: string, version?: string): Contender {
  const confirm = `if (typeof ${exported} === 'function') process.exitCode = ${imported};`;
  const importing = `import { ${exported} } from '${from}'; ${confirm}`;
  const requiring = `const { ${exported} } = require('${from}'); ${confirm}`;
  const time = (): Batch => timeOf(node, asModule(importing));
  const cases = {
    import: time,
    require: () => timeOf(node, ['-e', requiring]),
    'import-all': time,
    'import-rss': () => memoryOf(node, asModule(importing + printMemory)),
  };
  return localContender(name, cases, version);
}

async function koffi(): Promise<Contender | undefined> {
  try {
    return nodeLibrary('koffi', 'koffi', 'load', (await import('koffi')).version);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}

/** `exported` is a callable of `module`, and `versioned` the package that has `__version__`. */
async function pythonLibrary(
  name: string,
  module: string,
  exported: string,
  versioned = module,
): Promise<Contender | undefined> {
  const importing = `import sys; from ${module} import ${exported}`;
  let version: string;
  try {
    // This is its warm-up too.
    const script = `${importing}; print(sys.modules['${versioned}'].__version__)`;
    version = (await promisify(execFile)('python3', ['-c', script], options)).stdout.trim();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || message.includes('ModuleNotFoundError')) return undefined;
    throw error;
  }
  const confirm = `sys.exit(${imported} if callable(${exported}) else 1)`;
  const pages = "int(open('/proc/self/statm').read().split()[1])";
  const print = `import os; print(${pages} * os.sysconf('SC_PAGE_SIZE'))`;
  const cases = {
    'import-all': () => timeOf('python3', ['-c', `${importing}; ${confirm}`]),
    'import-rss': () => memoryOf('python3', ['-c', `${importing}; ${print}; ${confirm}`]),
  };
  return localContender(name, cases, version);
}

const inNode = {
  unit: 'ms',
  calls: 1,
  warmUpBatches: 1,
  timedBatches: 15,
  targets: [{ of: bare, times: 1.5 }],
} satisfies Partial<Case>;

/** CuPy takes about a second, so the cases that include it have few batches. */
const withPython = { calls: 1, warmUpBatches: 0 };

export const importing: Suite = {
  name: 'importing',
  title: 'Importing',
  needsGpu: false,
  cases: [
    { ...inNode, name: 'import', title: 'A process with `import`' },
    { ...inNode, name: 'require', title: 'A process with `require()`' },
    {
      ...withPython,
      name: 'import-all',
      title: "A process with `import`, beside Python's",
      unit: 'ms',
      timedBatches: 3,
    },
    {
      ...withPython,
      name: 'import-rss',
      title: 'Resident memory after `import`',
      unit: 'MiB',
      timedBatches: 1,
    },
  ],
  start: () => [
    Promise.resolve(bareNode()),
    Promise.resolve(nodeLibrary(ours, '@cuda-ts/core', 'Device')),
    koffi(),
    pythonLibrary('cuda.bindings', 'cuda.bindings.driver', 'cuInit', 'cuda.bindings'),
    pythonLibrary('cuda.core', 'cuda.core', 'Device'),
    pythonLibrary('CuPy', 'cupy', 'RawKernel'),
  ],
};
