import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findBinary } from '@cuda-ts/pathfinder';
import { type Command, InvalidArgumentError } from 'commander';
import { countGpus } from '../context/gpu.js';
import { type Ending, runInForeground } from './foreground.js';
import { checkScript, scriptCommand } from './script-command.js';

const toolFlags = {
  memcheck: [
    // Otherwise a write past one array can land in the next, where it is valid.
    '--padding=1024',
    // Core learns from statuses what the driver can do, and itself throws for those that matter.
    '--report-api-errors=no',
    // The tool does not take a successful query as proof that work is over, and core does.
    '--track-stream-ordered-races=no',
  ],
  racecheck: [],
  initcheck: [],
  synccheck: [],
};

type Tool = keyof typeof toolFlags;

const tools = Object.keys(toolFlags) as Tool[];
/** racecheck's counts its warnings too, which leave the tool's exit code 0. */
const summary = /^=+ (?:ERROR|RACECHECK) SUMMARY: (\d+) /m;

function parseTools(text: string, earlier: Tool[] = []): Tool[] {
  const names = text === 'all' ? tools : text.split(',');
  if (names.every((name): name is Tool => Object.hasOwn(toolFlags, name))) {
    return [...new Set([...earlier, ...names])];
  }
  throw new InvalidArgumentError(`Expected all, or some of ${tools.join(',')}.`);
}

function flagsOf(tool: Tool, log: string): string[] {
  return [
    `--tool=${tool}`,
    ...toolFlags[tool],
    '--target-processes=all',
    // Otherwise a script that takes a minute to reach the GPU runs unchecked.
    '--launch-timeout=0',
    // The host's frames are those of the addon and of V8.
    '--show-backtrace=device',
    `--log-file=${log.replaceAll('%', '%%')}`,
  ];
}

/** Undefined if the run was clean. */
function problemOf(report: string, { status, signal, wasInterrupted }: Ending): string | undefined {
  const [, count] = summary.exec(report) ?? [];
  if (Number(count) > 0) return `${count} ${count === '1' ? 'problem' : 'problems'} found`;
  if (signal) return `ended by ${signal}`;
  if (status !== 0) return `ended with exit code ${status}`;
  if (count === undefined) return 'gave no summary, and so may have checked nothing';
  return wasInterrupted ? 'interrupted' : undefined;
}

async function run(script: string, args: string[], { tool }: { tool?: Tool[] }): Promise<void> {
  const command = [process.execPath, checkScript(script), ...args];
  // Without a driver the tool crashes whatever it runs, and blames that program.
  countGpus();
  const { path } = findBinary('compute-sanitizer');
  const env = { ...process.env, CUDA_TS_DEBUG: 'sanitize' };
  const folder = await mkdtemp(join(tmpdir(), 'cuda-ts-sanitize-'));
  const verdicts: string[] = [];
  try {
    for (const each of tool ?? (['memcheck'] as const)) {
      const log = join(folder, `${each}.log`);
      await writeFile(log, '');
      const ending = await runInForeground(path, [...flagsOf(each, log), ...command], env);
      const report = await readFile(log, 'utf8');
      process.stderr.write(report);
      const problem = problemOf(report, ending);
      verdicts.push(`${each}: ${problem ?? 'no problem found'}`);
      if (problem) process.exitCode = 1;
      if (ending.wasInterrupted) break;
    }
  } finally {
    await rm(folder, { recursive: true });
  }
  console.error(verdicts.join('\n'));
}

export function sanitizeCommand(): Command {
  return scriptCommand('sanitize')
    .description("Run a script under NVIDIA's compute-sanitizer, with the kernels' source lines")
    .option(
      '--tool <names>',
      `all, or some of ${tools.join(',')}: a run for each (default: memcheck)`,
      parseTools,
    )
    .addHelpText('after', '\nThe exit code is 1 if a tool finds a problem, or if the script fails.')
    .action(run);
}
