import { spawn, spawnSync, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { untilSettled } from './abort.js';
import { withCode } from './errors.js';
import { platform } from './platform/index.js';
import { perform, type Steps } from './steps.js';

export interface Ended {
  readonly status: number | null;
  readonly signal: string | null;
  readonly stderr: string;
  /** What it wrote to descriptor 3. Libraries may print to stdout. */
  readonly answer: Buffer;
}

const stdio: StdioOptions = ['pipe', 'ignore', 'pipe', 'pipe'];

/**
 * Runs a script in another Node process, with `input` as its stdin. An abort kills it, or asks it
 * to end if it `cleansUp`. Such a script must also watch for the end of this process.
 */
export function runChild(
  script: string,
  input: Buffer,
  env: NodeJS.ProcessEnv,
  { cleansUp = false } = {},
): Steps<Ended> {
  const options = { stdio, env, windowsHide: true, ...(cleansUp && platform.survivorOptions) };
  return perform({
    block(): Ended {
      const result = spawnSync(process.execPath, [script], {
        ...options,
        input,
        maxBuffer: Infinity,
      });
      const { status, signal, error, output } = result;
      if (error && status === null && signal === null) throw error;
      const [, , stderr, answer] = output;
      if (!answer) {
        const message = 'Bun and Deno cannot block on this child process. Use the async call';
        throw withCode('ERR_UNSUPPORTED_RUNTIME', new Error(message));
      }
      return { status, signal, stderr: String(stderr), answer };
    },
    async start(abortSignal): Promise<Ended> {
      const child = spawn(process.execPath, [script], options);
      const ending = Promise.all([
        once(child, 'close'),
        text(child.stderr as Readable),
        buffer(child.stdio[3] as Readable),
      ]);
      // One that dies before it has read everything says so by its status.
      child.stdin?.on('error', () => undefined).end(input);
      const [, stderr, answer] = await untilSettled(ending, abortSignal, () =>
        cleansUp ? platform.kill(child, 'SIGTERM') : child.kill('SIGKILL'),
      );
      return { status: child.exitCode, signal: child.signalCode, stderr, answer };
    },
  });
}
