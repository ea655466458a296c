// The child process of isolation.ts. It reads one request, and answers on descriptor 3.
import { writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { Coded } from '../../common/errors.js';
import { platform } from '../../common/platform/index.js';
import { runAsync } from '../../common/steps.js';
import { BuildError } from '../errors.js';
import { type ChildRequest, type Reply, runHere } from './isolation.js';
import { runNvrtc } from './nvrtc.js';

// A backend that hangs must not outlive the parent. It takes SIGKILL, since process.exit() would wait for it.
const parent = process.ppid;
setInterval(() => platform.isOrphaned(parent) && process.kill(process.pid, 'SIGKILL'), 500).unref();

async function answer(request: ChildRequest): Promise<Reply> {
  try {
    const steps =
      request.backend === 'NVRTC'
        ? runNvrtc(request.job, request.nameExpressions)
        : runHere(request);
    return { output: await runAsync(steps, undefined) };
  } catch (error) {
    const { message, code } = error as Error & Coded;
    const build = error instanceof BuildError && { message: error.summary, log: error.log };
    return { failure: { message, code, ...build } };
  }
}

void buffer(process.stdin).then(async (input) => {
  writeFileSync(3, serialize(await answer(deserialize(input) as ChildRequest)));
  // A module that NODE_OPTIONS preloads may have left a timer running.
  process.exit();
});
