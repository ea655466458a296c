// The options of a Program, as the command line spells them.
import { InvalidArgumentError, Option } from 'commander';
import { type Row, rows, useOf } from '../compiler/options/table.js';
import type { OptionName } from '../compiler/options/types.js';
import type { Value } from '../compiler/options/values.js';

const shortFlags: Partial<Record<OptionName, string>> = {
  includePath: '-I',
  defineMacro: '-D',
  undefineMacro: '-U',
  debug: '-G',
};

/** These apply only to linking LTO-IR, or follow from the type of the output. */
const notOffered: readonly OptionName[] = [
  'linkTimeOptimization',
  'variablesUsed',
  'optimizeUnusedVariables',
  'splitCompileExtended',
];

function kebabCase(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

function parse({ syntax }: Value, text: string): unknown {
  if (syntax === 'text') return text;
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It takes a whole number.');
}

function addMacro(text: string, macros: object = {}): object {
  const [, name = '', value = true] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  // nvcc would take this for two macros.
  if (/^[^=(]*=[^({["']*,\w+=(?!=)/.test(text)) {
    throw new InvalidArgumentError(
      'Give each macro its own -D. If this is one, put a space after the comma.',
    );
  }
  return { ...macros, [name]: value };
}

/** An option's help text: the compiler's own flag, which users of nvcc know. */
function describe(row: Row): string {
  const backend = (['NVRTC', 'NVVM', 'nvJitLink'] as const).find((each) => row[each]) ?? 'NVRTC';
  const flag = useOf(row, backend)?.flag?.replace(/=?\*$/, '');
  return flag ? `${backend}'s ${flag}` : 'as in the options of a Program';
}

/** The command's options for one option of a Program: none, one, or one and its negation. */
function optionsFor(name: OptionName, row: Row): Option[] {
  const { value } = row;
  const flags = [shortFlags[name], `--${kebabCase(name)}`].filter(Boolean).join(', ');
  if (name === 'defineMacro') {
    return [new Option(`${flags} <name[=value]>`, describe(row)).argParser(addMacro)];
  }
  if (!value.syntax || notOffered.includes(name)) return [];
  if (value.syntax !== 'boolean') {
    const add = (text: string, earlier: unknown = []): unknown =>
      value.isList ? [...(earlier as unknown[]), parse(value, text)] : parse(value, text);
    return [new Option(`${flags} <${value.syntax}>`, describe(row)).argParser(add)];
  }
  // Commander would take a name that begins with "no" for the negation of another.
  const option = Object.assign(new Option(flags, describe(row)), { negate: false });
  // Where the compiler's own flag can be given `false`, there is a negation such as `--no-fma`.
  const hasNegation = useOf(row, 'NVRTC')?.flag?.endsWith('=*');
  return hasNegation ? [option, new Option(`--no-${kebabCase(name)}`).hideHelp()] : [option];
}

export function buildOptions(): Option[] {
  return rows.flatMap(([name, row]) => optionsFor(name, row));
}
