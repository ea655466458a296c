// What each kernel takes of a GPU, from the log that the assembler writes under -v.
import type { ObjectCode } from '../compiler/object-code.js';

interface Usage {
  readonly symbol: string;
  readonly arch: string;
  readonly figures: readonly number[];
}

const columns = {
  registers: /Used (\d+) registers/,
  'spill stores': /(\d+) bytes spill stores/,
  'spill loads': /(\d+) bytes spill loads/,
  stack: /(\d+) bytes stack frame/,
  shared: /(\d+) bytes smem/,
};

const entries = /Compiling entry function '(.+?)' for '(\w+)'([^]*?Used \d+ registers.*)/g;
const statistics = /^(ptxas info +:|ptxas +\.|info +:| +\d+ bytes stack frame).*\n?/gm;

function readUsage(log: string): Usage[] {
  return Array.from(log.matchAll(entries), ([, symbol = '', arch = '', text = '']) => ({
    symbol,
    arch,
    figures: Object.values(columns).map((pattern) => Number(pattern.exec(text)?.[1] ?? 0)),
  }));
}

export function withoutStatistics(log: string): string {
  return log.replaceAll(statistics, '');
}

/** A table with a row for each kernel and architecture. */
export function resourceReport(code: ObjectCode): string {
  const usage = readUsage(code.log);
  const rows = code.kernelNames.flatMap((name) =>
    usage
      .filter(({ symbol }) => symbol === code.getKernel(name).symbol)
      .map(({ arch, figures }) => [name, arch, ...figures.map(String)]),
  );
  if (rows.length === 0) return '';
  const heading = ['kernel', 'arch', ...Object.keys(columns)];
  const table = [heading, ...rows];
  const widths = heading.map((_, i) => Math.max(...table.map((row) => row[i]?.length ?? 0)));
  const align = (cell: string, i: number): string =>
    i < 2 ? cell.padEnd(widths[i] ?? 0) : cell.padStart(widths[i] ?? 0);
  const lines = table.map((row) => row.map(align).join('  '));
  return `${lines.join('\n')}\nRegisters are for each thread. The rest is in bytes.\n`;
}
