// What the kernels import. It is a module of its own, so that bundlers have something to join.
import type { Gpu } from '@cuda-ts/kernel';

export const enum Edge {
  Clamp,
  Wrap,
  Mirror,
}

export interface Point {
  x: number;
  y: number;
}

export function hash(seed: number, rounds?: number): number {
  let state = seed >>> 0;
  for (let round = 0; round < (rounds ?? 2); round++) {
    state = Math.imul(state ^ (state >>> 16), 0x45d9f3b);
  }
  return (state ^ (state >>> 16)) >>> 0;
}

export const clamp = (x: number, low = 0, high = 1): number => {
  if (x < low) return low;
  if (x > high) return high;
  return x;
};

export const complex = {
  square({ x, y }: Point): Point {
    return { x: x * x - y * y, y: 2 * x * y };
  },
  add(a: Point, b: Point): Point {
    return { x: a.x + b.x, y: a.y + b.y };
  },
  norm: function norm(z: Point, weights?: Point): number {
    return z.x * z.x * (weights?.x ?? 1) + z.y * z.y;
  },
};

export class Warp {
  static sum(gpu: Gpu, value: number): number {
    for (let offset = 16; offset > 0; offset >>= 1) value += gpu.warp.shuffleDown(value, offset);
    return value;
  }
}
