import type { Command } from 'commander';
import { outOfRange } from '../../common/errors.js';
import { checkScript, scriptCommand } from '../script-command.js';
import { rankEnvironments } from './environment.js';
import { Job } from './job.js';

interface Options {
  ranks: string;
  shareGpu?: boolean;
  keepGoing?: boolean;
}

const maxRanks = 1024;

function parseRanks(text: string): number {
  const count = Number(text);
  if (/^\d+$/.test(text) && count >= 1 && count <= maxRanks) return count;
  throw outOfRange('--ranks', `an integer from 1 to ${maxRanks}`, text);
}

async function run(script: string, args: string[], options: Options): Promise<void> {
  const { ranks, shareGpu = false, keepGoing = false } = options;
  const count = parseRanks(ranks);
  const command = [checkScript(script), ...args];
  process.exitCode = await new Job(keepGoing).run(command, rankEnvironments(count, shareGpu));
}

export function runCommand(): Command {
  return scriptCommand('run')
    .description('Run a script as several ranks on this machine, for @cuda-ts/nccl')
    .requiredOption('-n, --ranks <N>', `how many processes to start, from 1 to ${maxRanks}`)
    .option('--share-gpu', 'let several ranks use one GPU, to try a program out')
    .option('--keep-going', 'when a rank fails, let the rest go on')
    .addHelpText(
      'after',
      `
Each rank gets RANK, WORLD_SIZE, LOCAL_RANK, LOCAL_WORLD_SIZE and
CUDA_TS_JOB_SECRET. NCCL_SOCKET_IFNAME defaults to lo. Rank 0 gets stdin.
The exit code is that of the first rank to fail, or 128 plus its signal.`,
    )
    .action(run);
}
