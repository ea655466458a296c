// NumPy and SciPy in a process of their own, which makes the inputs and judges the results.
import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { Device, type Stream, StridedMemoryView } from '@cuda-ts/core';
import { afterAll, beforeEach, expect } from 'vitest';
import { word } from '../../../../test/chance.js';
import { describeWithMath } from '../../../../test/gpu.js';

let stream: Stream | undefined;
export const testStream = () => (stream ??= Device.get().createStream());

let python;
afterAll(() => void python?.child.stdin.end());

async function ask(request) {
  if (!python) {
    const script = fileURLToPath(new URL('reference.py', import.meta.url));
    // Eight files run at once, and each would start a thread for every core.
    const env = { ...process.env, OMP_NUM_THREADS: '2', OPENBLAS_NUM_THREADS: '2' };
    const child = spawn('python3', [script], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    python = { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }
  const names = {};
  for (const [name, value] of Object.entries(request.names)) names[name] = await encoded(value);
  python.child.stdin.write(`${JSON.stringify({ ...request, names })}\n`);
  const reply = JSON.parse((await python.lines.next()).value);
  if (reply.error) throw new Error(reply.error);
  return reply;
}

export async function bytesOf(view) {
  const bytes = Buffer.alloc(view.size * view.itemSize);
  const { shape, dtype } = view;
  if (view.memoryKind === 'host') bytes.set(view.clone().bytes());
  else await testStream().download(view, { into: StridedMemoryView.from(bytes, { shape, dtype }) });
  return bytes;
}

async function encoded(value) {
  if (!(value instanceof StridedMemoryView)) return value ?? null;
  const { dtype, shape } = value;
  return { dtype, shape, bytes: (await bytesOf(value)).toString('base64') };
}

/** A host view of the value of a Python expression, in which `random(shape)` suits the dtype. */
export async function evaluate(dtype, code, names = {}) {
  const { shape, bytes } = await ask({ dtype, code, names, seed: word() });
  return StridedMemoryView.from(new Uint8Array(Buffer.from(bytes, 'base64')), { dtype, shape });
}

export const random = (dtype, shape) => evaluate(dtype, 'random(shape)', { shape });

/** Runs Python's assertions. Views among the names arrive as arrays of double precision. */
export async function assertInNumPy(code, names) {
  await ask({ code, names });
}

/** Runs `count` cases, and reports all that fail. Each says what it is through `describe`. */
export async function expectCases(count, run) {
  const faults = [];
  for (let i = 0; i < count; i++) {
    let description;
    try {
      await run((...parts) => (description = parts), i);
    } catch (error) {
      faults.push(`${inspect(description, { depth: 3, breakLength: Infinity })}: ${error.message}`);
    }
  }
  expect(faults.slice(0, 12), `${faults.length} of ${count} cases`).toEqual([]);
}

export function describeWithNumPy(name, body) {
  describeWithMath(name, () => {
    let hasSciPy;
    beforeEach(({ skip }) => {
      hasSciPy ??= spawnSync('python3', ['-c', 'import scipy']).status === 0;
      skip(!hasSciPy, 'Python has no SciPy');
    });
    body();
  });
}

/** The two views of each pair have the same bytes. */
export async function expectSame(...pairs) {
  for (const [one, other] of pairs)
    expect((await bytesOf(one)).equals(await bytesOf(other)), 'the bytes are the same').toBe(true);
}
