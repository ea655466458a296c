// LTO-IR forgets some options of its compile, and a link has one value of each for all its inputs.
import { LinkError } from '../errors.js';
import type { CheckedOptions } from '../options/table.js';
import { unsupportedOption } from '../options/translate.js';
import { type CodeParts, type LinkSettings, warning } from '../parts.js';
import { type Input, isLto } from './inputs.js';

const defaults = { ftz: false, precDiv: true, precSqrt: true, fma: true };
const fastMath = { ftz: true, precDiv: false, precSqrt: false };
const arithmetic = ['ftz', 'precDiv', 'precSqrt', 'fma'] as const;

type Name = (typeof arithmetic)[number] | 'maxRegisterCount';
type Setting = boolean | number | undefined;

export function settingsOf(
  language: LinkSettings['language'],
  given: CheckedOptions,
): LinkSettings {
  const options = { ...(given.useFastMath && fastMath), ...given };
  const { ftz, precDiv, precSqrt, fma, maxRegisterCount } = options;
  return { language, ftz, precDiv, precSqrt, fma, maxRegisterCount };
}

function valueIn({ settings }: CodeParts, name: Name): Setting {
  return settings?.[name] ?? (name === 'maxRegisterCount' ? undefined : defaults[name]);
}

function describe(parts: CodeParts, name: Name): string {
  const value = parts.settings?.[name];
  return `${parts.name} was compiled ${value === undefined ? `without ${name}` : `with ${name}: ${value}`}`;
}

/** The inputs whose code depends on the link's value. */
function affectedBy(name: Name, all: readonly CodeParts[]): CodeParts[] {
  return all.filter(({ settings, kernels }) => {
    // NVRTC has already chosen how to take a square root.
    if (name === 'precSqrt') return settings?.language === 'nvvm';
    if (name === 'maxRegisterCount') return settings && (settings[name] ?? kernels.length > 0);
    return settings;
  });
}

function carried(name: Name, affected: readonly CodeParts[], asked: Setting): Setting {
  const explicit = affected.filter(({ settings }) => settings?.[name] !== undefined);
  const [first] = explicit;
  if (!first) return asked;
  const value = asked ?? valueIn(first, name);
  const other = (asked === undefined ? affected : explicit).find(
    (parts) => valueIn(parts, name) !== value,
  );
  if (!other) return value;
  const rival =
    asked === undefined ? describe(first, name) : `the link has ${name}: ${String(value)}`;
  const cure = explicit.includes(other)
    ? "Make them agree, or compile one to a relocatable 'cubin'"
    : `Give the Linker ${name}: ${String(value)} to apply it to both`;
  throw new LinkError(`${rival}, but ${describe(other, name)}. LTO has one value for all. ${cure}`);
}

/** The link's options, with what its inputs were compiled with. A conflict throws. */
export function carrySettings(all: readonly CodeParts[], options: CheckedOptions): CheckedOptions {
  const settings = [...arithmetic, 'maxRegisterCount' as const].flatMap((name) => {
    const value = carried(name, affectedBy(name, all), options[name]);
    return value === undefined ? [] : [[name, value] as const];
  });
  return { ...options, ...Object.fromEntries(settings) };
}

/** Warns of the code that the link's own arithmetic options do not reach. If that is all, throws. */
export function checkReach(inputs: readonly Input[], options: CheckedOptions): string {
  const warnings = arithmetic.flatMap((name) => {
    if (options[name] === undefined) return [];
    const isSettled = ({ parts }: Input): boolean =>
      parts.settings?.language === 'c++' && valueIn(parts, name) !== options[name];
    const settled = name === 'ftz' || name === 'precSqrt' ? inputs.filter(isSettled) : [];
    if (name === 'precSqrt' && settled.length === inputs.filter(isLto).length) {
      throw unsupportedOption(name, 'NVRTC has already applied its own. Give it to each Program');
    }
    return [
      ...settled.map(({ parts }) => `${name} does not reach the math functions in ${parts.name}`),
      ...inputs
        .filter((input) => !isLto(input))
        .map(({ parts }) => `${name} does not reach ${parts.name}, which is not LTO-IR`),
    ];
  });
  return warnings.map((each) => warning(`${each}. Compile that with it too.`)).join('');
}
