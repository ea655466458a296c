// What torchrun, Slurm, Open MPI and `cuda-ts run` tell a process about its job.
import { isIPv6 } from 'node:net';
import { checkInteger, wrongValue } from '@cuda-ts/core/arguments';
import { codedError } from './errors.js';
import { localAddress, parseAddress } from './id.js';
import { type Address, type Meeting, mostRanks } from './messages.js';

type Environment = Readonly<Record<string, string | undefined>>;

/** The names of a launcher's variables. */
interface Launcher {
  readonly rank: string;
  readonly size: string;
  readonly localRank: string;
  /** These tell a job from any other on the same machine. */
  readonly identity: readonly string[];
  isOnOneMachine(env: Environment): boolean;
}

/** Innermost first: srun often starts torchrun or mpirun, whose ranks then inherit its variables. */
const launchers: readonly Launcher[] = [
  {
    rank: 'RANK',
    size: 'WORLD_SIZE',
    localRank: 'LOCAL_RANK',
    identity: ['MASTER_PORT', 'TORCHELASTIC_RUN_ID', 'TORCHELASTIC_RESTART_COUNT'],
    isOnOneMachine: (env) => env.LOCAL_WORLD_SIZE === env.WORLD_SIZE,
  },
  {
    rank: 'OMPI_COMM_WORLD_RANK',
    size: 'OMPI_COMM_WORLD_SIZE',
    localRank: 'OMPI_COMM_WORLD_LOCAL_RANK',
    identity: ['PMIX_NAMESPACE', 'OMPI_MCA_ess_base_jobid'],
    isOnOneMachine: (env) => env.OMPI_COMM_WORLD_LOCAL_SIZE === env.OMPI_COMM_WORLD_SIZE,
  },
  {
    rank: 'SLURM_PROCID',
    // SLURM_NTASKS is set in a batch script too, where only one process runs.
    size: 'SLURM_STEP_NUM_TASKS',
    localRank: 'SLURM_LOCALID',
    identity: ['SLURM_JOB_ID', 'SLURM_STEP_ID'],
    isOnOneMachine: (env) => env.SLURM_STEP_NUM_NODES === '1',
  },
];

export interface Placement {
  readonly rank: number;
  readonly size: number;
  /** Its number among the ranks of its machine. */
  readonly localRank: number;
  readonly meeting: Meeting;
}

function integerIn(env: Environment, name: string, lowest: number, highest: number): number {
  const [what, text] = [`The environment variable ${name}`, env[name]?.trim() ?? ''];
  if (!/^\d+$/.test(text)) throw wrongValue(what, 'a whole number', env[name]);
  return checkInteger(what, Number(text), lowest, highest);
}

/** The first of a list such as `gpu[03-06,09],login1`. */
function firstHost(list: string): string {
  return list.replaceAll(/\[(\d+)[^\]]*\]/g, '$1').split(',')[0] as string;
}

function networkAddress(env: Environment, launcher: Launcher): Address {
  const { MASTER_ADDR: master, MASTER_PORT: port, SLURM_STEP_NODELIST: nodes } = env;
  if (master && port) {
    // torchrun's own store listens on that port.
    const next = integerIn(env, 'MASTER_PORT', 1, 65534) + 1;
    const host = isIPv6(master) ? `[${master}]` : master;
    return parseAddress('MASTER_ADDR, with its port,', `${host}:${next}`);
  }
  if (nodes && launcher.rank === 'SLURM_PROCID') {
    const [job, step] = launcher.identity.map((name) => integerIn(env, name, 0, 2 ** 32));
    // Below the ports that Linux hands out, and different for steps that run side by side.
    return { host: firstHost(nodes), port: 20000 + ((Number(job) * 97 + Number(step)) % 9000) };
  }
  throw codedError(
    'ERR_NO_JOB',
    "The job may span machines, but names no place to meet. Set CUDA_TS_RENDEZVOUS to rank 0's " +
      'host and a free port, such as node1:29600',
  );
}

function isLoopback(address: Address): boolean {
  return 'path' in address || /^(localhost|127\.\d+\.\d+\.\d+|::1)$/.test(address.host);
}

function meetingOf(env: Environment, launcher: Launcher, size: number): Meeting {
  const { CUDA_TS_RENDEZVOUS: named, CUDA_TS_JOB_SECRET: secret = '' } = env;
  if (size === 1 || (!named && launcher.isOnOneMachine(env))) {
    const job = JSON.stringify([secret, ...launcher.identity.map((name) => env[name])]);
    return { address: localAddress(job), secret: job };
  }
  const address = named
    ? parseAddress('The environment variable CUDA_TS_RENDEZVOUS', named.trim())
    : networkAddress(env, launcher);
  if (secret || isLoopback(address)) return { address, secret };
  throw codedError(
    'ERR_NO_JOB',
    'The ranks are to meet on the network, so the job needs a secret. Give all of them the same ' +
      'CUDA_TS_JOB_SECRET, such as the output of `openssl rand -hex 16`',
  );
}

export function placementIn(env: Environment): Placement {
  const launcher = launchers.find(({ rank, size }) => env[rank] && env[size]);
  if (!launcher) {
    throw codedError(
      'ERR_NO_JOB',
      'This process is no rank of a job: it has no RANK and WORLD_SIZE, nor the variables of ' +
        'srun or mpirun. Start it with `npx cuda-ts run -n 2 script.mjs`',
    );
  }
  const size = integerIn(env, launcher.size, 1, mostRanks);
  const rank = integerIn(env, launcher.rank, 0, size - 1);
  const hasLocalRank = Boolean(env[launcher.localRank]);
  const localRank = hasLocalRank ? integerIn(env, launcher.localRank, 0, size - 1) : rank;
  return { rank, size, localRank, meeting: meetingOf(env, launcher, size) };
}
