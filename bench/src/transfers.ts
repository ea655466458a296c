// Times 256 MiB transfers and a transposition beside CuPy, in alternating batches.
import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Device } from '@cuda-ts/core';

const side = 8192;
const byteLength = side * side * 4;
const [warmUpBatches, timedBatches] = [2, 15];

/** One case. Rates are medians, and count the array's bytes once. */
export interface TransferRow {
  readonly title: string;
  readonly gigabytesPerSecond: number;
  /** Undefined where Python has no CuPy. */
  readonly cupyGigabytesPerSecond: number | undefined;
  readonly timesCupy: number | undefined;
  /** The longest that the event loop waited for a turn, in the very first call and in all later. */
  readonly firstStallMilliseconds: number;
  readonly stallMilliseconds: number;
}

interface Case {
  readonly name: string;
  readonly title: string;
  readonly calls: number;
  readonly run: () => unknown;
}

interface Cupy {
  time(name: string, calls: number): Promise<number>;
  close(): void;
}

async function startCupy(): Promise<Cupy | undefined> {
  if (spawnSync('python3', ['-c', 'import cupy']).status !== 0) return undefined;
  const script = fileURLToPath(new URL('../src/transfers.py', import.meta.url));
  const child = spawn('python3', [script], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answer = async (): Promise<number> => {
    const line = await lines.next();
    if (line.done) throw new Error('transfers.py has ended');
    return Number(line.value);
  };
  await answer();
  return {
    time: (name, calls) => (child.stdin.write(`${name} ${calls}\n`), answer()),
    close: () => void child.stdin.end(),
  };
}

/** Runs `work` beside a task that wants every turn of the event loop. */
async function observe(work: () => Promise<void>): Promise<{ seconds: number; stall: number }> {
  await setImmediate();
  const start = performance.now();
  let [last, stall, end] = [start, 0, 0];
  const working = work().finally(() => (end = performance.now()));
  const watching = async (): Promise<void> => {
    while (end === 0) {
      await setImmediate();
      const now = performance.now();
      [last, stall] = [now, Math.max(stall, now - last)];
    }
  };
  await Promise.all([working, watching()]);
  return { seconds: (end - start) / 1000, stall };
}

function medianRate(seconds: readonly number[]): number {
  const timed = seconds.slice(warmUpBatches).sort((a, b) => a - b);
  return byteLength / 1e9 / (timed[timed.length >> 1] ?? NaN);
}

async function measure(
  { name, title, calls, run }: Case,
  drain: () => Promise<void>,
  cupy: Cupy | undefined,
): Promise<TransferRow> {
  const [ours, theirs, stalls]: [number[], number[], number[]] = [[], [], []];
  for (let batch = 0; batch < warmUpBatches + timedBatches; batch++) {
    const { seconds, stall } = await observe(async () => {
      for (let i = 0; i < calls; i++) await run();
      await drain();
    });
    ours.push(seconds / calls);
    stalls.push(stall);
    if (cupy) theirs.push(await cupy.time(name, calls));
  }
  return {
    title,
    gigabytesPerSecond: medianRate(ours),
    cupyGigabytesPerSecond: cupy && medianRate(theirs),
    timesCupy: cupy && medianRate(ours) / medianRate(theirs),
    firstStallMilliseconds: stalls[0] ?? NaN,
    stallMilliseconds: Math.max(...stalls.slice(1)),
  };
}

/** Measures every case, and throws if one of them gave wrong values. */
export async function measureTransfers(device: Device): Promise<TransferRow[]> {
  const indices = new Uint32Array(side * side).map((_, i) => i);
  const [host, back] = [new Float32Array(indices.buffer), new Float32Array(side * side).fill(1)];
  using stream = device.createStream();
  using matrix = stream.empty([side, side], 'float32');
  const cases: Case[] = [
    {
      name: 'upload',
      title: 'upload 256 MiB',
      calls: 1,
      run: () => stream.upload(host, { into: matrix }),
    },
    {
      name: 'download',
      title: 'download 256 MiB',
      calls: 1,
      run: () => stream.download(matrix, { into: back }),
    },
    {
      name: 'downloadNew',
      title: 'download into a new array',
      calls: 1,
      run: () => stream.download(matrix),
    },
    {
      name: 'transpose',
      title: `transpose ${side} x ${side} float32`,
      calls: 10,
      run: () => stream.copy(matrix.permute([1, 0])).close(),
    },
  ];
  const cupy = await startCupy();
  const rows: TransferRow[] = [];
  try {
    await stream.loadCopyKernels();
    for (const each of cases) rows.push(await measure(each, () => stream.done(), cupy));
  } finally {
    cupy?.close();
  }

  const transposed = await stream.download(matrix.reinterpret('uint32').permute([1, 0]));
  const isRight =
    new Uint32Array(back.buffer).every((value, i) => value === i) &&
    transposed.every((value, i) => value === (i % side) * side + Math.floor(i / side));
  if (!isRight) throw new Error('A transfer gave wrong values');
  return rows;
}
