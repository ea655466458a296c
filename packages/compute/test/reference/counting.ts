import { arrayOf } from '../support/host-array.js';
import { linspace } from './elementwise.js';
import { rankIn } from './sorting.js';

export function bincount(x, { bins }) {
  const counts = new Int32Array(bins);
  for (const value of x.data) if (value >= 0 && value < bins) counts[Number(value)]++;
  return arrayOf('int64', counts);
}

export function histogram(x, { bins, range: [start, stop] = [] }) {
  const edges = bins.data ?? linspace({ start, stop, count: bins + 1 }, 'float64').data;
  const counts = new Int32Array(edges.length - 1);
  for (const element of x.data) {
    const value = Number(element);
    if (!(value >= edges[0] && value <= edges.at(-1))) continue;
    counts[Math.min(rankIn(edges, value, 'right'), counts.length) - 1]++;
  }
  return arrayOf('int64', counts);
}
