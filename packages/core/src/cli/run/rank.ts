import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { platform } from '../../common/platform/index.js';
import type { Exit } from '../signals.js';
import { copyLines } from './copy-lines.js';
import type { Output } from './line-writer.js';
import { ProcessGroup } from './process-group.js';

export interface Rank {
  readonly index: number;
  readonly pid: number;
  readonly group: ProcessGroup;
  readonly exited: Promise<Exit>;
  /** It has exited, its output is read, and what it left running is killed. */
  readonly closed: Promise<void>;
}

/** Otherwise Node queues without limit what a full pipe refuses, and drops it at `process.exit()`. */
const blockingOutput =
  '--import=data:text/javascript,' +
  encodeURIComponent(
    'for (const each of [process.stdout, process.stderr]) each._handle?.setBlocking?.(true);',
  );

export async function startRank(
  index: number,
  command: readonly string[],
  env: NodeJS.ProcessEnv,
  output: Output,
): Promise<Rank> {
  const child: ChildProcessByStdio<null, Readable, Readable> = spawn(
    process.execPath,
    [blockingOutput, ...command],
    {
      stdio: [index === 0 ? 'inherit' : 'ignore', 'pipe', 'pipe'],
      env,
      // So the terminal's signals come only through us, and ours reach the rank's children too.
      ...platform.groupOptions,
    },
  );
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  const group = new ProcessGroup(child, pid);
  const exited = new Promise<Exit>((resolve) => {
    child.once('exit', (status, signal) => resolve({ status, signal }));
  });
  const closed = Promise.all([
    copyLines(child.stdout, `[${index}] `, output.stdout, exited),
    copyLines(child.stderr, `[${index}] `, output.stderr, exited),
  ]).then(() => group.close());
  return { index, pid, group, exited, closed };
}
