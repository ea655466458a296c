// Lengths, shapes and segments on both sides of a warp, a block, a tile and a level of tiles.
import { below, oneIn, pick } from '../../../../test/chance.js';
import { arrayOf } from './host-array.js';

const around = (length) => [length - 1, length, length + 1];

const boundaries = [2, 32, 256, 1024, 2048, 4096, 7680, 8192];
export const lengths = [0, ...boundaries.flatMap(around), 100_003, 2 ** 18 + 8197];
export const fewLengths = [0, 1, 33, 257, 2049, 8193, 100_003];
export const longLength = 2 ** 23 + 16_411;

export const shapes = [
  [0, 5],
  [7, 1],
  [3, 5],
  [33, 32],
  [1000, 3],
  [257, 33],
  [300, 256],
  [20, 2049],
  [5, 8193],
  [70_001, 2],
  [4, 5, 6],
  [3, 700, 5],
  [40, 3, 130],
  [2, 3, 1, 4, 5],
  [2, 2, 3, 2, 2, 2, 2, 2, 3],
];

/** Each shape with each of its first three axes, some of them counted from the end. */
export const shapesAndAxes = shapes.flatMap((shape, i) =>
  shape.slice(0, 3).map((_, axis) => [shape, i % 3 ? axis : axis - shape.length]),
);
export const fewShapesAndAxes = [
  [[3, 5], 0],
  [[1000, 3], 1],
  [[1000, 3], 0],
  [[70, 300], -1],
  [[3, 9001], 1],
  [[3, 700, 40], 1],
];
/** For elements that are slow to check. */
export const smallShapesAndAxes = [
  [[1], 0],
  [[33], 0],
  [[12_001], 0],
  [[90, 33], 0],
  [[9, 300], 1],
];

const segmentLengths = {
  whole: (length) => length,
  tiny: () => below(4),
  short: () => below(70),
  tiles: () => pick([32, 256, 1024, 2048, 4096, 8192]) + pick([-1, 0, 0, 1]),
  skewed: (length) => (oneIn(200) ? below(length / 2) : pick([0, 0, 1, 2, 5, 40])),
  gaps: (length) => (oneIn(500) ? below(length / 4 + 2) : 0),
};

/** Boundaries of one character. Some leave out elements at the ends. */
export function offsetsOf(length, character, { dtype = 'int32', hasEmpty = true } = {}) {
  const margin = () => (oneIn(3) ? below(length / 3) : 0);
  const [bounds, end] = [[margin()], length - margin()];
  while (bounds.at(-1) < end) {
    const step = Math.max(segmentLengths[character](length), hasEmpty ? 0 : 1);
    bounds.push(Math.min(bounds.at(-1) + step, end));
  }
  if (hasEmpty && oneIn(2)) bounds.push(end, end);
  return arrayOf(dtype, bounds);
}

/** Pairs of a length and its offsets, for each character. */
export function* segmentations(options = {}, among = [0, 1, 33, 2049, 8192, 100_003]) {
  for (const length of among) {
    for (const character of Object.keys(segmentLengths)) {
      yield [length, offsetsOf(length, character, options)];
    }
  }
}

export const fewSegmentations = (options = {}) => segmentations(options, [40, 30_011]);
