// Runs a function as the ranks of a job, each in a process of its own.
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Communicator } from '@cuda-ts/nccl';
import { onTestFinished } from 'vitest';
import { folderWith } from '../../../../test/support.js';

export const rankFile = fileURLToPath(new URL('rank.mjs', import.meta.url));

/** With these, NCCL takes ranks that share a GPU for machines on loopback. */
export const sharingGpu = (rank) => ({
  NCCL_HOSTID: `h${rank}`,
  NCCL_SOCKET_IFNAME: 'lo',
  NCCL_IB_DISABLE: '1',
});

/** Resolves with what the process has printed and how it has ended. It does not outlive the test. */
export function start(command, args, env) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].on('data', (text) => (printed[name] += text));
  return new Promise((resolve) => {
    child.on('close', (code, signal) => resolve({ ...printed, status: code ?? signal }));
  });
}

/**
 * The body is sent as text, so it can use only what rank.mjs gives it. Each rank's outcome is what
 * its body returns, or how its process has ended if that was not well.
 */
export function ranksOn({ isFake }) {
  return async function ranks(size, body, { env = {}, input } = {}) {
    const job = { body: String(body), size, input, isFake, folder: folderWith() };
    const shared = { ...job, id: Communicator.createId() };
    const outcomes = Array.from({ length: size }, async (_, rank) => {
      const own = { ...sharingGpu(rank), TMPDIR: job.folder };
      const { status, stdout, stderr } = await start(process.execPath, [rankFile], {
        ...own,
        ...(typeof env === 'function' ? env(rank) : env),
        TEST_RANK: JSON.stringify({ ...shared, rank }),
      });
      if (status !== 0 || stderr) return stderr ? { status, stderr } : status;
      return JSON.parse(stdout.trim().split('\n').at(-1) || 'null');
    });
    return Promise.all(outcomes);
  };
}
