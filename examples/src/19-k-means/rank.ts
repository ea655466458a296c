// One rank of the job: npx cuda-ts run -n 4 rank.js, with --share-gpu if there are fewer GPUs.
//
// A sum of floats depends on its order, and so on the number of ranks. These sums are of integers.
import { kernel } from '@cuda-ts/kernel';
import { Communicator } from '@cuda-ts/nccl';
import {
  clusterCount,
  firstCentres,
  nearest,
  pointCount,
  pointsBetween,
  rounds,
} from './problem.js';

using comm = await Communicator.fromEnvironment();
const { device, rank, size } = comm;

// A row of `totals` is a cluster's sum of x, its sum of y, and its number of points.
const assign = await kernel(
  ['const uint32[]', 'const float64[]', 'uint64[][]'],
  (gpu, points, centres, totals) => {
    for (let i = 2 * gpu.index; i < points.length; i += 2 * gpu.stride) {
      const [x, y] = [points[i], points[i + 1]];
      const total = totals[gpu.imports.nearest(centres, x, y)];
      gpu.atomic.add(total, 0, BigInt(x));
      gpu.atomic.add(total, 1, BigInt(y));
      gpu.atomic.add(total, 2, 1n);
    }
  },
  { name: 'assign', imports: { nearest }, arch: device.arch },
);

const recentre = await kernel(
  ['const uint64[][]', 'float64[]'],
  (gpu, totals, centres) => {
    const [total, axis] = [totals[gpu.blockIdx.x], gpu.threadIdx.x];
    if (total[2] > 0n) centres[gpu.index] = Number(total[axis]) / Number(total[2]);
  },
  { name: 'recentre', arch: device.arch },
);

const [start, stop] = [rank, rank + 1].map((edge) => Math.floor((edge * pointCount) / size));
using stream = device.createStream();
using points = await stream.upload(pointsBetween(start, stop));
using centres = await stream.upload(firstCentres);
using totals = stream.empty([clusterCount, 3], 'uint64');

// Nothing here waits: the all-reduce is queued between the kernels, as they are.
for (let round = 0; round < rounds; round++) {
  stream.fill(totals, 0n);
  stream.launch(assign, { grid: 256, block: 256 }, points, centres, totals);
  comm.allReduce(stream, totals);
  stream.launch(recentre, { grid: clusterCount, block: 2 }, totals, centres);
}

const result = await stream.download(centres);
if (rank === 0) console.log(`Centres: ${result.join(' ')}`);
