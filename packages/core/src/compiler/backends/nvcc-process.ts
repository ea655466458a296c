// Starts nvcc through nvcc-main.ts, which owns its temporary folder and its processes.
import { realpathSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { findNvcc, type FoundNvcc } from '@cuda-ts/pathfinder';
import { type Ended, runChild } from '../../common/child-process.js';
import { withCode, wrongValue } from '../../common/errors.js';
import { removeTree } from '../../common/file-steps.js';
import { asStep, perform, type Steps, untilAborted } from '../../common/steps.js';
import { packageFile } from '../../package-file.js';
import type { HostFlag } from './host/host-compiler.js';
import { hostCompiler } from './host/index.js';

export interface NvccRequest {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** nvcc's working folder, which does not exist yet. */
  readonly folder: string;
  /** The texts to put there, by relative path. */
  readonly inputs: Readonly<Record<string, string>>;
  /** The files to bring back, if nvcc writes them. */
  readonly outputs: readonly string[];
}

export interface NvccResult {
  readonly status: number | null;
  readonly signal: string | null;
  readonly log: string;
  readonly outputs: Readonly<Partial<Record<string, Uint8Array>>>;
}

export type NvccReply =
  | { readonly result: NvccResult }
  | { readonly failure: { readonly message: string; readonly code: string } };

let found: { readonly settings: string; readonly nvcc: FoundNvcc } | undefined;

/** Memoized, since the search runs the host compiler. These variables choose that. */
export function selectedNvcc(): FoundNvcc {
  const settings = `${process.env.NVCC_CCBIN}\0${process.env.PATH}`;
  if (found?.settings !== settings) found = { settings, nvcc: findNvcc() };
  return found.nvcc;
}

const shellReason = 'nvcc passes it through a shell';

function checkPath(what: string, path: string): string {
  const { pattern, shown } = hostCompiler.unsafeInPath;
  if (!pattern.test(path)) return path;
  throw wrongValue(what, `a path without ${shown}`, path, shellReason);
}

function checkFlag(flag: string): string {
  const { safeInFlag } = hostCompiler;
  const punctuation = flag.match(/[^A-Za-z\d \P{ASCII}]/gu) ?? [];
  if (punctuation.every((each) => safeInFlag.includes(each))) return flag;
  const expected = `made of letters, digits, spaces and ${safeInFlag}`;
  throw wrongValue('A flag for nvcc', expected, flag, shellReason);
}

const running = new Set<Promise<unknown>>();

/** One nvcc can take a gigabyte, so no more run than there are cores. A blocking call cannot wait for them. */
function inTurn<T>(steps: Steps<T>): Steps<T> {
  const step = asStep(steps);
  return perform({
    block: () => step.block(),
    async start(signal) {
      while (running.size >= availableParallelism())
        await untilAborted(Promise.race(running), signal);
      const result = step.start(signal);
      const over: Promise<unknown> = Promise.allSettled([result]).then(() => running.delete(over));
      running.add(over);
      return result;
    },
  });
}

function* runRequest(request: NvccRequest): Steps<Ended> {
  const script = packageFile('dist/compiler/backends/nvcc-main.js');
  // A module that NODE_OPTIONS preloads, such as a monitoring agent, could keep it from exiting.
  const env = { ...process.env, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' };
  const ended = yield* runChild(script, serialize(request), env, { cleansUp: true });
  // A child that was killed has left its folder, and on Windows that is what an abort does.
  if (ended.status !== 0) yield* removeTree(request.folder);
  return ended;
}

/** Runs nvcc in a new folder that has only `inputs`. */
export function* runNvccProcess(
  flags: readonly string[],
  hostFlags: readonly HostFlag[],
  inputs: NvccRequest['inputs'],
  outputs: readonly string[],
): Steps<NvccResult> {
  const nvcc = selectedNvcc();
  const parent = checkPath(hostCompiler.temporaryVariable, realpathSync(tmpdir()));
  const folder = join(parent, `cuda-ts-nvcc-${crypto.randomUUID().slice(-12)}`);
  const request: NvccRequest = {
    command: checkPath("nvcc's path", nvcc.path),
    args: [
      `--compiler-bindir=${checkPath("The host compiler's path", nvcc.hostCompiler.path)}`,
      ...flags.map(checkFlag),
    ],
    env: hostCompiler.environment(hostFlags, folder),
    folder,
    inputs,
    outputs,
  };
  const ended = yield* inTurn(runRequest(request));
  if (ended.status !== 0) return { ...ended, log: ended.stderr, outputs: {} };
  const reply = deserialize(ended.answer) as NvccReply;
  if ('result' in reply) return reply.result;
  throw withCode(reply.failure.code, new Error(`nvcc could not run: ${reply.failure.message}`));
}
