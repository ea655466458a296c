// Runs a page's blocks in one Node process, as modules of their own, and compares what they print.
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import { withMachineNccl } from '../../test/libraries.js';
import { folderWith, root, runNode } from '../../test/support.js';
import { type Block, contextOf, fileNameOf, placeOf, scripts } from './blocks.js';
import { type Driver, runsOn } from './exceptions.js';
import { normalized, shownOutput } from './shown-output.js';

/** The pages that have blocks for this driver, each with those blocks. */
export function pagesFor(driver: Driver, all = scripts) {
  const blocks = all.filter((block) => runsOn(block, driver));
  const pages = new Set(blocks.map(({ page }) => page));
  return [...pages].map((page) => [page, blocks.filter((each) => each.page === page)] as const);
}

export const needsMath = (blocks: Block[]) =>
  blocks.some(({ code }) => code.includes('@cuda-ts/math'));

export const needsNccl = (blocks: Block[]) =>
  blocks.some(({ code }) => code.includes('@cuda-ts/nccl'));

/** The fake NVML, math libraries and NCCL are built only where there are headers. */
export function lacksFakes(blocks: Block[]) {
  const needsNvml = blocks.some(({ code }) => code.includes('SystemDevice'));
  return (needsNvml || needsMath(blocks) || needsNccl(blocks)) && !process.env.CUDA_TS_TEST_HEADERS;
}

/** A page runs as a job of one rank. */
const oneRank = { RANK: '0', WORLD_SIZE: '1', NCCL_SOCKET_IFNAME: 'lo' };

/** A user's project: the blocks, the files that they read, and our packages. */
function projectWith(blocks: Block[]) {
  const folder = folderWith({
    'package.json': '{ "type": "module" }',
    ...Object.fromEntries(
      blocks.map((each) => [fileNameOf(each), shownOutput(each.code).reporting]),
    ),
  });
  cpSync(join(blocks[0].tree, 'docs/test/files'), folder, { recursive: true });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(
    join(root, 'node_modules/@cuda-ts'),
    join(folder, 'node_modules/@cuda-ts'),
    'junction',
  );
  return folder;
}

/** Node 20 has neither types nor `using`. A JavaScript block gets no such help. */
async function runnable(source: string, folder: string, name: string) {
  if (!source.endsWith('ts')) return source;
  const file = join(folder, `${name}.${source.endsWith('.cts') ? 'cjs' : 'mjs'}`);
  await build({
    input: source,
    platform: 'node',
    tsconfig: false,
    treeshake: false,
    external: (id, importer) =>
      /^(@cuda-ts|node:)/.test(id) || (!!importer?.startsWith(folder) && id.startsWith('.')),
    transform: { target: 'node20' },
    output: { file, format: source.endsWith('.cts') ? 'cjs' : 'esm' },
  });
  return file;
}

function problemsOf(block: Block, { error, printed }) {
  if (error) return [`${placeOf(block)}: ${error}`];
  return [...shownOutput(block.code).shown].flatMap(([line, shown]) => {
    const { text, isUnknowable } = printed[line] ?? {};
    if (text === undefined) return [`${placeOf(block, line)}: This line did not run.`];
    if (isUnknowable || normalized(text) === normalized(shown)) return [];
    return [`${placeOf(block, line)}: It printed ${text}`];
  });
}

/** What went wrong, each as `page:line: message`. */
export async function runPage(blocks: Block[], driver: Driver) {
  const [{ page }] = blocks;
  const cwd = projectWith(blocks);
  // Contexts need a device, so a block for no driver stands alone.
  const context = driver === 'none' ? undefined : contextOf(blocks[0]);
  const job = {
    driver,
    needsLibraries: needsMath(blocks) || needsNccl(blocks),
    context: context && (await runnable(context, cwd, 'context')),
    modules: await Promise.all(
      blocks.map((block) => runnable(join(cwd, fileNameOf(block)), cwd, `block${block.line}`)),
    ),
  };
  const env = {
    ...(driver === 'none' && { CUDA_VISIBLE_DEVICES: '' }),
    ...(needsNccl(blocks) && { ...oneRank, ...(driver === 'real' && withMachineNccl) }),
  };
  const runner = join(root, 'docs/test/runner.mjs');
  const { status, stderr } = runNode([runner, JSON.stringify(job)], { cwd, env });
  if (status !== 0 || stderr) return [`${page}: The process ended with ${status}. ${stderr}`];
  const results = JSON.parse(readFileSync(join(cwd, 'results.json'), 'utf8'));
  return blocks.flatMap((block, i) => problemsOf(block, results[i]));
}
