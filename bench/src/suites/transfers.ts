// Copies between the device and the host's ordinary memory, each waited for.
import type { Case, Suite } from '../harness/suite.js';
import { startOnGpu } from './on-gpu.js';

const [KiB, MiB, GiB] = [2 ** 10, 2 ** 20, 2 ** 30];
const timesCupy = { upload: 4, download: 2 };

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

function copies(way: keyof typeof timesCupy, verb: string): Case[] {
  return sizes.map(({ label, ...size }) => ({
    name: `${way}${size.byteLength}`,
    title: `${verb} ${label}`,
    unit: size.byteLength < MiB ? 'µs' : 'GB/s',
    ...size,
    targets: size.byteLength === 256 * MiB ? [{ of: 'CuPy', times: 1 / timesCupy[way] }] : [],
  }));
}

export const transfers: Suite = {
  name: 'transfers',
  title: 'Copies',
  needsGpu: true,
  cases: [
    ...copies('upload', 'Upload'),
    ...copies('download', 'Download'),
    {
      name: 'transpose',
      title: 'Transpose 8192 x 8192 of 4 bytes',
      unit: 'GB/s',
      byteLength: 256 * MiB,
      calls: 10,
      warmUpBatches: 2,
      timedBatches: 15,
    },
    {
      name: 'requests',
      title: 'One of 1,000 requests at once',
      unit: 'µs',
      calls: 1000,
      warmUpBatches: 20,
      timedBatches: 11,
    },
  ],
  start: () => startOnGpu('transfers', ...sizes.map(({ byteLength }) => String(byteLength))),
};
