// Whole processes that do nothing but import a library: their time, and their memory.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../harness/processes.js';
import {
  type Batch,
  type Case,
  type Contender,
  localContender,
  ours,
  type Suite,
} from '../harness/suite.js';
import {
  type Command,
  nodeModule,
  printedBy,
  python,
  pythonVersionOf,
  succeeded,
  type Surroundings,
  timeOf,
} from '../harness/whole-process.js';

const bare = 'a bare Node';

const nodeScript = (script: string): Command => [process.execPath, '-e', script];
const succeed = `process.exitCode = ${succeeded};`;
const printMemory = 'console.log(String(process.memoryUsage.rss()));';

/** Each command prints its resident bytes. */
function memoryCases(
  importing: Command,
  bareRuntime: Command,
  where?: Surroundings,
): Record<string, () => Batch> {
  return {
    'import-rss': () => printedBy(importing, where),
    'import-added-rss'() {
      const [after, before] = [printedBy(importing, where), printedBy(bareRuntime)];
      return { cost: after.cost - before.cost, confirmed: after.confirmed * before.confirmed };
    },
  };
}

const bareMemory = nodeScript(printMemory + succeed);

function bareNode(): Contender {
  const time = (): Batch => timeOf(nodeScript(succeed));
  return localContender(bare, {
    import: time,
    require: time,
    'import-all': time,
    'import-rss': () => printedBy(bareMemory),
  });
}

/** `exported` is a function of the module. */
function nodeLibrary(
  name: string,
  from: string,
  exported: string,
  { version, ...where }: Surroundings & { version?: string } = {},
): Contender {
  const confirm = `if (typeof ${exported} === 'function') ${succeed}`;
  const importing = `import { ${exported} } from '${from}'; ${confirm}`;
  const requiring = `const { ${exported} } = require('${from}'); ${confirm}`;
  const time = (): Batch => timeOf(nodeModule(importing), where);
  const cases = {
    import: time,
    require: () => timeOf(nodeScript(requiring), where),
    'import-all': time,
    ...memoryCases(nodeModule(importing + printMemory), bareMemory, where),
  };
  return localContender(name, cases, version);
}

/** The least that a package can cost: Node still has to find it and to start its loader. */
function emptyPackage(): Contender {
  const cwd = scratchFolder();
  const folder = join(cwd, 'node_modules/empty');
  mkdirSync(folder, { recursive: true });
  const exports = { require: './index.cjs', default: './index.mjs' };
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ exports }));
  writeFileSync(join(folder, 'index.cjs'), 'exports.nothing = () => {};');
  writeFileSync(join(folder, 'index.mjs'), 'export const nothing = () => {};');
  return nodeLibrary('an empty package', 'empty', 'nothing', { cwd });
}

async function koffi(): Promise<Contender | undefined> {
  try {
    return nodeLibrary('koffi', 'koffi', 'load', { version: (await import('koffi')).version });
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
  const version = await pythonVersionOf(versioned);
  if (version === undefined) return undefined;
  const importing = `import sys; from ${module} import ${exported}`;
  const confirm = `sys.exit(${succeeded} if callable(${exported}) else 1)`;
  const pages = "int(open('/proc/self/statm').read().split()[1])";
  const print = `import os; print(${pages} * os.sysconf('SC_PAGE_SIZE'))`;
  const cases = {
    'import-all': () => timeOf(python(`${importing}; ${confirm}`)),
    ...memoryCases(
      python(`${importing}; ${print}; ${confirm}`),
      python(`import sys; ${print}; sys.exit(${succeeded})`),
    ),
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
const memory = { unit: 'MiB', calls: 1, warmUpBatches: 0, timedBatches: 1 } satisfies Partial<Case>;

export const importing: Suite = {
  name: 'importing',
  title: 'Importing',
  needsGpu: false,
  cases: [
    { ...inNode, name: 'import', title: 'A process with `import`' },
    { ...inNode, name: 'require', title: 'A process with `require()`' },
    {
      name: 'import-all',
      title: "A process with `import`, beside Python's",
      unit: 'ms',
      calls: 1,
      warmUpBatches: 1,
      timedBatches: 3,
    },
    { ...memory, name: 'import-rss', title: 'Resident memory after `import`' },
    { ...memory, name: 'import-added-rss', title: 'The same, over a bare Node or Python' },
  ],
  start: () => [
    Promise.resolve(bareNode()),
    Promise.resolve(emptyPackage()),
    Promise.resolve(nodeLibrary(ours, '@cuda-ts/core', 'Device')),
    koffi(),
    pythonLibrary('cuda.bindings', 'cuda.bindings.driver', 'cuInit', 'cuda.bindings'),
    pythonLibrary('cuda.core', 'cuda.core', 'Device'),
    pythonLibrary('CuPy', 'cupy', 'RawKernel'),
  ],
};
