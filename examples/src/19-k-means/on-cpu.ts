// The same rounds over all the points. The sums stay below 2^53, so numbers hold them exactly.
import {
  clusterCount,
  firstCentres,
  nearest,
  pointCount,
  pointsBetween,
  rounds,
} from './problem.js';

export function centresOnCpu(): Float64Array {
  const points = pointsBetween(0, pointCount);
  let centres = firstCentres;
  for (let round = 0; round < rounds; round++) {
    const [sums, counts] = [new Float64Array(2 * clusterCount), new Uint32Array(clusterCount)];
    for (let i = 0; i < points.length; i += 2) {
      const c = nearest(centres, points[i], points[i + 1]);
      sums[2 * c] += points[i];
      sums[2 * c + 1] += points[i + 1];
      counts[c]++;
    }
    centres = centres.map((old, i) => (counts[i >> 1] > 0 ? sums[i] / counts[i >> 1] : old));
  }
  return centres;
}
