// The registers and memory that each kernel uses. Spills are reported only in the log of `ptxas -v`.
import { archNumber } from '../compiler/arch.js';
import { declarationOf } from '../compiler/names.js';
import { ObjectCode } from '../compiler/object-code.js';
import { unitsOf } from '../compiler/parts.js';
import { formatTable } from './output.js';

type Row = readonly (string | number | undefined)[];

const heading = ['kernel', 'arch', 'registers', 'spill stores', 'spill loads', 'stack', 'shared'];
const statistics = /^(ptxas info +:|ptxas +\.|info +:| +\d+ bytes stack frame).*\n?/gm;
const properties =
  /Function properties for (?<symbol>[^'\s]+)\n.* (?<stores>\d+) bytes spill stores, (?<loads>\d+) bytes spill loads(?:\n.*Used \d+ registers.*?(?<shared>\d+) bytes smem)?/g;

export function withoutStatistics(log: string): string {
  return log.replaceAll(statistics, '');
}

/** What to call a kernel, if not by its own name. */
export type KernelLabel = (code: ObjectCode, name: string) => string | undefined;

/** The rows for one run of the assembler. Registers and stack are the cubin's, since a link adds to them. */
function rowsOf(code: ObjectCode, log: string, label?: KernelLabel): Row[] {
  const arch = /Compiling entry function .* for '(\w+)'/.exec(log)?.[1] ?? '';
  const cubins = unitsOf(ObjectCode.partsOf('code', code))
    .flat()
    .filter(({ form }) => form === 'cubin');
  const cubin =
    cubins.find((each) => each.arch === arch) ??
    cubins.find((each) => archNumber(each.arch) === archNumber(arch));
  const usage = cubin?.usage?.();
  const logged = new Map(
    Array.from(log.matchAll(properties), ({ groups = {} }) => [groups.symbol ?? '', groups]),
  );

  const kernels = code.kernelNames.flatMap((name): Row[] => {
    const { symbol } = code.getKernel(name);
    const [own, { registers, stack } = {}] = [logged.get(symbol), usage?.get(symbol)];
    logged.delete(symbol);
    const shown = label?.(code, name) ?? name;
    return own ? [[shown, arch, registers, own.stores, own.loads, stack, own.shared ?? 0]] : [];
  });
  const spillingFunctions = [...logged]
    .filter(([, { stores, loads }]) => stores !== '0' || loads !== '0')
    .map(([symbol, { stores, loads }]) => {
      return [`function ${declarationOf(symbol).name}`, arch, '', stores, loads, '', ''];
    });
  return [...kernels, ...spillingFunctions];
}

/** A table with a row for each kernel and architecture, and for each other function that spills. */
export function resourceReport(codes: readonly ObjectCode[], label?: KernelLabel): string {
  const rows = codes.flatMap((code) =>
    code.log.split(/^ptxas info +: \d+ bytes gmem/m).flatMap((log) => rowsOf(code, log, label)),
  );
  if (rows.length === 0) return '';
  const table = [heading, ...rows].map((row) => row.map((cell) => String(cell ?? '?')));
  return `${formatTable(table, (i) => i >= 2)}\nRegisters are for each thread. The rest is in bytes.\n`;
}
