/*
 * The child process of nvcc-process.ts. It reads one request, and answers on descriptor 3. Being a
 * process of its own, it can end nvcc's stages and remove their files however the parent ends.
 */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import { platform } from '../../common/platform/index.js';
import type { NvccReply, NvccRequest, NvccResult } from './nvcc-process.js';

const parent = process.ppid;

/** Set while nvcc runs. */
let running: ChildProcess | undefined;

function stop(): void {
  if (running) platform.signalGroup(running, 'SIGKILL');
}

async function runIn(cwd: string, request: NvccRequest): Promise<NvccResult> {
  for (const [name, text] of Object.entries(request.inputs)) {
    fs.mkdirSync(dirname(join(cwd, name)), { recursive: true });
    fs.writeFileSync(join(cwd, name), text);
  }
  const logPath = join(cwd, 'cuda-ts.log');
  const log = fs.openSync(logPath, 'a');
  const { command, args, env } = request;
  const nvcc = spawn(command, args, {
    cwd,
    env,
    stdio: ['ignore', log, log],
    windowsHide: true,
    ...platform.groupOptions,
  });
  running = nvcc;
  await once(nvcc, 'exit');
  running = undefined;
  fs.closeSync(log);
  const written = request.outputs.filter((name) => fs.existsSync(join(cwd, name)));
  return {
    status: nvcc.exitCode,
    signal: nvcc.signalCode,
    log: fs.readFileSync(logPath, 'utf8'),
    outputs: Object.fromEntries(written.map((name) => [name, fs.readFileSync(join(cwd, name))])),
  };
}

async function answer(request: NvccRequest): Promise<NvccReply> {
  let folder: string | undefined;
  try {
    fs.mkdirSync(request.folder, { mode: 0o700 });
    folder = request.folder;
    return { result: await runIn(folder, request) };
  } catch (error) {
    const { message, code = 'ERR_COMPILE' } = error as NodeJS.ErrnoException;
    return { failure: { message, code } };
  } finally {
    // A stage that has just been killed may still finish making a file.
    if (folder) await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

void buffer(process.stdin).then(async (input) => {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT']) process.on(signal, stop);
  setInterval(() => platform.isOrphaned(parent) && stop(), 200).unref();
  const reply = serialize(await answer(deserialize(input) as NvccRequest));
  if (!platform.isOrphaned(parent)) fs.writeFileSync(3, reply);
});
