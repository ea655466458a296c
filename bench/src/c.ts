import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { ObjectCode } from '@cuda-ts/core';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import type { Contender } from './contender.js';

/** Builds native/baseline.cc, and runs it as a process of its own that waits for its turns. */
export function startC(code: ObjectCode): Contender {
  const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-bench-'));
  const [program, cubin] = [join(folder, 'baseline'), join(folder, 'kernels.cubin')];
  const source = fileURLToPath(new URL('../native/baseline.cc', import.meta.url));
  const flags = ['-O2', '-Wall', '-Wextra', '-I', findHeaders('cudart').path];
  execFileSync('c++', [...flags, '-o', program, source, findLibrary('cuda').path]);
  writeFileSync(cubin, code.bytes);

  const child = spawn(program, [cubin], { stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (name: string, calls: number): Promise<number> => {
    child.stdin.write(`${name} ${calls}\n`);
    const answer = await answers.next();
    if (answer.done) throw new Error(`The C program ended during ${name}`);
    return Number(answer.value);
  };
  return {
    time: ask,
    result: () => ask('result', 0),
    close(): void {
      child.stdin.end();
      rmSync(folder, { recursive: true });
    },
  };
}
