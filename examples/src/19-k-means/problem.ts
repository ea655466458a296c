// The points, and what the GPU and the CPU both do with one.

export const [pointCount, clusterCount, rounds] = [1_000_003, 5, 10];

function hash(n: number): number {
  n = Math.imul(n ^ (n >>> 16), 0x45d9f3b);
  n = Math.imul(n ^ (n >>> 16), 0x45d9f3b);
  return (n ^ (n >>> 16)) >>> 0;
}

/** The x and y of each, in overlapping clouds. A point depends only on its index among all. */
export function pointsBetween(start: number, stop: number): Uint32Array {
  return new Uint32Array(2 * (stop - start)).map((_, offset) => {
    const place = 2 * start + offset;
    const [corner, noise] = [hash(1 + (place % (2 * clusterCount))), hash(place)];
    return (corner >>> 14) + (noise >>> 16) + (noise & 0xffff);
  });
}

export const firstCentres = Float64Array.from(pointsBetween(0, clusterCount));

export function nearest(centres: ArrayLike<number>, x: number, y: number): number {
  let [best, least] = [0, Infinity];
  for (let c = 0; 2 * c < centres.length; c++) {
    const [dx, dy] = [x - centres[2 * c], y - centres[2 * c + 1]];
    const distance = dx * dx + dy * dy;
    if (distance < least) [best, least] = [c, distance];
  }
  return best;
}
