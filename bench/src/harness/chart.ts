// Draws each contender's cost over C's, as an SVG. It reads the page's tables, which may come from
// several runs.
import { ours } from './suite.js';

export const charted = ['calls', 'transfers', 'graphs'];
const names = ['cuda.bindings', 'cuda.core', 'CuPy', 'koffi', ours];
/** Okabe and Ito's, which the colour-blind tell apart. */
const colours = ['#e69f00', '#56b4e9', '#cc79a7', '#009e73', '#000000'];
const series = names.map((name, i) => ({ name, colour: colours[i] }));
const [width, left, right, top, rowHeight] = [860, 290, 840, 64, 20];
const ticks = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32, 64];
const [least, most] = [1 / 8, 64];

interface Row {
  readonly title: string;
  /** By contender, in any one unit of time. */
  readonly costs: Readonly<Record<string, number>>;
}

function rowsOf(table: string): Row[] {
  const [head = [], , ...body] = table.split('\n').map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  return body.map(([label = '', ...cells]) => {
    const power = label.endsWith('GB/s') ? -1 : 1;
    const costs = cells.map(
      (cell, i) => [head[i + 1] ?? '', Number.parseFloat(cell) ** power] as const,
    );
    return { title: label.slice(0, label.lastIndexOf(', ')), costs: Object.fromEntries(costs) };
  });
}

function xOf(ratio: number): number {
  const share = Math.log(Math.min(Math.max(ratio, least), most) / least) / Math.log(most / least);
  return Math.round(10 * (left + (right - left) * share)) / 10;
}

function text(x: number, y: number, anchor: string, content: string): string {
  const escaped = content.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

function mark(x: number, y: number, { name, colour }: (typeof series)[number]): string {
  return name === ours
    ? `<path d="M${x} ${y - 7}l5 7-5 7-5-7z" fill="${colour}"/>`
    : `<circle cx="${x}" cy="${y}" r="4.5" fill="${colour}" fill-opacity="0.85"/>`;
}

function drawRow({ title, costs }: Row, y: number): string[] {
  const marks = series.flatMap((each) => {
    const [cost, c] = [costs[each.name], costs.C];
    return cost && c ? [mark(xOf(cost / c), y, each)] : [];
  });
  const rule = `<path d="M${left} ${y}H${right}" stroke="#eee"/>`;
  return [rule, text(left - 12, y + 4, 'end', title), ...marks];
}

export function chart(tables: readonly string[]): string {
  const rows = tables.flatMap(rowsOf);
  const bottom = top + rows.length * rowHeight;
  const height = bottom + 12;
  const axis = ticks.flatMap((tick) => [
    `<path d="M${xOf(tick)} ${top - 10}V${bottom}" stroke="${tick === 1 ? '#555' : '#ddd'}"/>`,
    text(xOf(tick), top - 16, 'middle', tick === 1 ? 'C' : tick < 1 ? `1/${1 / tick}` : `${tick}x`),
  ]);
  const legend = series.toReversed().flatMap((each, i) => {
    const x = left + 112 * i;
    return [mark(x, 18, each), text(x + 10, 22, 'start', each.name)];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(left - 24, 22, 'end', "Time over C's. Further left is faster."),
    ...legend,
    ...axis,
    ...rows.flatMap((row, i) => drawRow(row, top + (i + 0.25) * rowHeight)),
    '</svg>\n',
  ].join('\n');
}
