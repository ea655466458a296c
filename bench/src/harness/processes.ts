// Contenders are processes that wait for their turns. Each first prints `{ version, cases }`, or
// `null` if its library is not installed, and then answers each line "<case> <calls>" with a Batch.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Batch, Contender } from './suite.js';

/** A path in the benchmark's own folder. */
export function benchPath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

let scratch: string | undefined;

/** A new folder that lasts until the benchmark ends. */
export function scratchFolder(): string {
  if (scratch === undefined) {
    const root = (scratch = mkdtempSync(join(tmpdir(), 'cuda-ts-bench-')));
    process.once('exit', () => rmSync(root, { recursive: true }));
  }
  return mkdtempSync(`${scratch}/`);
}

/** Undefined if the program or its library is not installed. */
export async function startProcess(
  name: string,
  program: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv = {},
): Promise<Contender | undefined> {
  const child = spawn(program, args, {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...env },
  });
  try {
    await once(child, 'spawn');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
  // A process that has ended is reported by its missing answer.
  child.stdin.on('error', () => {});
  const ended = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answer = async <T>(during: string): Promise<T> => {
    const line = await lines.next();
    if (line.done) throw new Error(`${name} ended during ${during}`);
    return JSON.parse(line.value) as T;
  };
  const greeting = await answer<{ version?: string; cases: string[] } | null>('its start');
  if (!greeting) return undefined;
  return {
    name,
    version: greeting.version,
    cases: greeting.cases,
    run(caseName, calls) {
      child.stdin.write(`${caseName} ${calls}\n`);
      return answer<Batch>(caseName);
    },
    async close() {
      child.stdin.end();
      await ended;
    },
  };
}

type Started = Promise<Contender | undefined>;

/** Runs a module of src/contenders. */
export function startNode(
  name: string,
  module: string,
  args: readonly string[] = [],
  env: NodeJS.ProcessEnv = {},
): Started {
  const script = benchPath(`dist/contenders/${module}.js`);
  // For profilers, whose flags NODE_OPTIONS does not take.
  return startProcess(name, process.execPath, [...process.execArgv, script, ...args], env);
}

export function startPython(name: string, file: string, args: readonly string[] = []): Started {
  return startProcess(name, 'python3', ['-B', benchPath(`python/${file}`), ...args]);
}

/** Builds a file of native/ with these flags and libraries, and runs it. */
export async function startC(
  file: string,
  build: readonly string[],
  args: readonly string[] = [],
): Started {
  const program = join(scratchFolder(), 'contender');
  const flags = ['-std=c++17', '-O2', '-Wall', '-Wextra', '-o', program];
  await promisify(execFile)('c++', [...flags, benchPath(`native/${file}`), ...build]);
  return startProcess('C', program, args);
}
