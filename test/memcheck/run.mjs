// Runs the GPU tests of core, compute and math under compute-sanitizer's memcheck: each file under a tool of its own.
// `cuda-ts sanitize` would switch off the pools and recycling that these tests are to check.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { selectToolkit } from '@cuda-ts/pathfinder';

const root = fileURLToPath(new URL('../..', import.meta.url));
// Not their folders `alone`, whose tests fill or measure memory, of which the tool takes its own.
const folders = ['core', 'compute', 'math'].map((name) => `packages/${name}/test/gpu`);
const inToolkit = join(selectToolkit().root, 'bin/compute-sanitizer');
const tool = existsSync(inToolkit) ? inToolkit : 'compute-sanitizer';
const logs = mkdtempSync(join(tmpdir(), 'cuda-ts-memcheck-'));
const secondsPerFile = process.env.CUDA_TS_MEMCHECK_SECONDS ?? '300';
const filters = process.argv.slice(2);

/**
 * Runs Node and all that it starts under the tool. Its tracking of stream-ordered races stays off,
 * since it does not take a successful query as proof that work is over, and core does.
 */
async function check(name, args) {
  const log = join(logs, name);
  const flags = [
    '--tool=memcheck',
    '--target-processes=all',
    // Tests ask for failing statuses, and a query's "not ready" is one too.
    '--report-api-errors=no',
    '--require-cuda-init=no',
    '--print-limit=10',
    '--show-backtrace=device',
    `--log-file=${log}`,
  ];
  const env = {
    ...process.env,
    CUDA_TS_REQUIRE_GPU: '1',
    CUDA_TS_TEST_MEMCHECK: '1',
    NO_COLOR: '1',
  };
  const { failure, output } = await new Promise((resolve) => {
    execFile(
      // Unlike Node's own limit, this ends the tool's children too.
      'timeout',
      [secondsPerFile, tool, ...flags, process.execPath, ...args],
      { cwd: root, env, maxBuffer: Infinity },
      (error, stdout, stderr) => resolve({ failure: error, output: stdout + stderr }),
    );
  });
  const report = existsSync(log) ? readFileSync(log, 'utf8') : '';
  const [summary, errors = 0] = /ERROR SUMMARY: (\d+) error/.exec(report) ?? [];
  // With no summary the tool has not finished, which must not pass for a clean run.
  return { failure: failure || !summary, output, report, errors: Number(errors) };
}

/** A clean run means nothing unless the tool can see a fault here, two processes down. */
async function seesPlantedFault() {
  const script = `import { Device, Program } from '@cuda-ts/core';
    const code = new Program('__global__ void overrun(int* p) { p[4] = 1; }').compileSync();
    const stream = Device.get().createStream();
    stream.launch(code.getKernel('overrun'), { grid: 1, block: 1 }, stream.empty(4, 'int32'));
    stream.sync();`;
  const parent = `child_process.spawnSync(process.execPath, ['--input-type=module', '-e', process.argv[1]])`;
  const { report } = await check('planted', ['-e', parent, script]);
  const sees = /Invalid __global__ write/.test(report);
  if (!sees) console.log(`compute-sanitizer missed a planted fault, and said:\n${report}`);
  return sees;
}

const totals = { passed: 0, failed: 0, skipped: 0, errors: 0 };

async function checkFile(file) {
  const vitest = [
    'node_modules/vitest/vitest.mjs',
    'run',
    '--project=GPU*',
    // So that the output of a file that runs out of time shows how far it got.
    '--reporter=verbose',
    '--reporter=./test/counts-reporter.ts',
    file,
  ];
  const start = performance.now();
  const { failure, output, report, errors } = await check(file.replaceAll('/', '-'), vitest);
  const [passed, failed, skipped] = /^(\d+) passed, (\d+) failed, (\d+) skipped$/m
    .exec(output)
    ?.slice(1)
    .map(Number) ?? [0, 1, 0];
  const counts = { passed, failed: failure ? Math.max(failed, 1) : failed, skipped, errors };
  for (const key of Object.keys(totals)) totals[key] += counts[key];
  if (counts.failed + errors > 0) console.log(`${output}\n${report}`);
  const seconds = ((performance.now() - start) / 1000).toFixed(0);
  console.log(`${file}, in ${seconds} s: ${describe(counts)}`);
}

function describe({ passed, failed, skipped, errors }) {
  return `${passed} passed, ${failed} failed, ${skipped} skipped, ${errors} sanitizer errors`;
}

const waiting = folders
  .flatMap((folder) => readdirSync(join(root, folder)).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.test.ts'))
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)));
async function work() {
  while (waiting.length > 0) await checkFile(waiting.shift());
}

try {
  const lanes = Array.from({ length: availableParallelism() }, work);
  const [isWorking] = await Promise.all([seesPlantedFault(), ...lanes]);
  console.log(describe(totals));
  const isClean = totals.passed > 0 && totals.failed + totals.errors === 0;
  process.exitCode = isWorking && isClean ? 0 : 1;
} finally {
  rmSync(logs, { recursive: true });
}
