// Copies between the device and the host's ordinary memory, each waited for.
import type { Case, Contender, Suite, Target } from '../harness/suite.js';
import { blocking, startOnGpu } from './on-gpu.js';

const [KiB, MiB, GiB] = [2 ** 10, 2 ** 20, 2 ** 30];
const pinned = 'C, pinned';
const targets: Record<string, Target[]> = {
  [`upload${KiB}`]: [{ of: 'C', times: 1 }],
  [`upload${256 * MiB}`]: [{ of: pinned, times: 1.25 }],
  [`download${256 * MiB}`]: [{ of: pinned, times: 1.25 }],
};

const sizes = [
  {
    byteLength: KiB,
    label: '1 KiB',
    calls: 100,
    warmUpBatches: 200,
    timedBatches: 60,
    batchesPerTurn: 5,
  },
  {
    byteLength: 32 * KiB,
    label: '32 KiB',
    calls: 100,
    warmUpBatches: 10,
    timedBatches: 40,
    batchesPerTurn: 5,
  },
  { byteLength: MiB, label: '1 MiB', calls: 20, warmUpBatches: 10, timedBatches: 20 },
  { byteLength: 16 * MiB, label: '16 MiB', calls: 4, warmUpBatches: 2, timedBatches: 9 },
  { byteLength: 256 * MiB, label: '256 MiB', calls: 1, warmUpBatches: 2, timedBatches: 9 },
  { byteLength: GiB, label: '1 GiB', calls: 1, warmUpBatches: 1, timedBatches: 3 },
];

function copies(way: 'upload' | 'download', verb: string): Case[] {
  return sizes.map(({ label, ...size }) => ({
    name: `${way}${size.byteLength}`,
    title: `${verb} ${label}`,
    unit: size.byteLength < MiB ? 'µs' : 'GB/s',
    ...size,
    targets: targets[`${way}${size.byteLength}`] ?? [],
  }));
}

const uploads = copies('upload', 'Upload');

const transpose: Case = {
  name: 'transpose',
  title: 'Transpose 8192 x 8192 of 4 bytes',
  unit: 'GB/s',
  byteLength: 256 * MiB,
  calls: 10,
  warmUpBatches: 2,
  timedBatches: 15,
  targets: [{ of: 'C', times: 1.05 }],
};

/** The limit: C's own copies of pinned memory. */
function withPinnedMemory(c: Contender | undefined): Contender | undefined {
  return (
    c && {
      name: pinned,
      version: undefined,
      cases: c.cases.flatMap((name) => /^(.*)Pinned$/.exec(name)?.[1] ?? []),
      run: (name, calls) => c.run(`${name}Pinned`, calls),
      close: () => Promise.resolve(),
    }
  );
}

export const transfers: Suite = {
  name: 'transfers',
  title: 'Copies',
  needsGpu: true,
  cases: [
    ...uploads.flatMap((each) => (each.byteLength === KiB ? [each, blocking(each)] : [each])),
    ...copies('download', 'Download'),
    transpose,
    blocking(transpose),
    {
      name: 'requests',
      title: 'One of 1,000 requests at once',
      unit: 'µs',
      calls: 1000,
      warmUpBatches: 20,
      timedBatches: 11,
    },
  ],
  start() {
    const all = startOnGpu('transfers', ...sizes.map(({ byteLength }) => String(byteLength)));
    return all.flatMap((each, i) => (i === 0 ? [each, each.then(withPinnedMemory)] : [each]));
  },
};
