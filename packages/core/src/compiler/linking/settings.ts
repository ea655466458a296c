// LTO-IR does not record some options of its compile, so we pass them on to the link. A link has one
// value of each for all its inputs.
import { LinkError } from '../errors.js';
import type { CheckedOptions } from '../options/table.js';
import { cannotTakeEffect } from '../options/translate.js';
import { type CodeParts, type LinkSettings, warning } from '../parts.js';
import { type Input, isLto } from './inputs.js';

const defaults = { ftz: false, precDiv: true, precSqrt: true, fma: true };
const fastMath = { ftz: true, precDiv: false, precSqrt: false };
const arithmetic = ['ftz', 'precDiv', 'precSqrt', 'fma'] as const;

export const carriedNames = [...arithmetic, 'maxRegisterCount'] as const;

type Name = (typeof carriedNames)[number];
type Setting = boolean | number | undefined;

const switches = {
  ftz: 'ftz',
  'prec-div': 'precDiv',
  'prec-sqrt': 'precSqrt',
  fma: 'fma',
  fmad: 'fma',
};

/** Those that raw flags set. The link would otherwise undo them. */
function settingsIn(flags: readonly string[]): CheckedOptions {
  const entries = flags.flatMap((flag): [string, Setting][] => {
    const [name = '', value = ''] = flag.trim().replace(/^--?/, '').split('=');
    if (name === 'use_fast_math') return [['useFastMath', true]];
    if (name === 'maxrregcount') return [['maxRegisterCount', Number(value)]];
    if (!Object.hasOwn(switches, name)) return [];
    return [[switches[name as keyof typeof switches], value === 'true' || value === '1']];
  });
  return Object.fromEntries(entries);
}

export function settingsOf(
  language: LinkSettings['language'],
  given: CheckedOptions,
): LinkSettings {
  const all = { ...given, ...settingsIn(given.extraFlags ?? []) };
  const options = { ...(all.useFastMath && fastMath), ...all };
  const { ftz, precDiv, precSqrt, fma, maxRegisterCount } = options;
  return { language, ftz, precDiv, precSqrt, fma, maxRegisterCount };
}

function valueIn({ settings }: CodeParts, name: Name): Setting {
  return settings?.[name] ?? (name === 'maxRegisterCount' ? undefined : defaults[name]);
}

function describe({ name: file, settings }: CodeParts, name: Name): string {
  if (!settings) return `${file} is from elsewhere, and may not have been`;
  const value = settings[name];
  return `${file} was compiled ${value === undefined ? `without ${name}` : `with ${name}: ${value}`}`;
}

/** The inputs whose code depends on the link's value. */
function affectedBy(name: Name, lto: readonly CodeParts[]): CodeParts[] {
  return lto.filter(({ settings, kernels }) => {
    // NVRTC has already chosen how to take a square root.
    if (name === 'precSqrt') return settings?.language !== 'c++';
    return name !== 'maxRegisterCount' || !settings || (settings[name] ?? kernels.length > 0);
  });
}

/** Lists them all, since `useFastMath` sets several that the user did not name. */
function showSettings({ settings }: CodeParts): string {
  const given = carriedNames.filter((name) => settings?.[name] !== undefined);
  return given.map((name) => `${name}: ${settings?.[name]}`).join(', ');
}

/** The value of one setting for the link. Throws if the inputs, or they and the link, disagree. */
function carried(name: Name, affected: readonly CodeParts[], asked: Setting): Setting {
  const explicit = affected.filter(({ settings }) => settings?.[name] !== undefined);
  const [first] = explicit;
  if (!first) return asked;
  const value = asked ?? valueIn(first, name);
  const other = (asked === undefined ? affected : explicit).find(
    (parts) => valueIn(parts, name) !== value,
  );
  if (!other) return value;
  const conflict = asked === undefined ? describe(first, name) : `the link has ${name}: ${value}`;
  const advice = explicit.includes(other)
    ? "Make them agree, or compile one to a relocatable 'cubin'"
    : `Compile them alike, or give the Linker { ${showSettings(first)} } for both`;
  throw new LinkError(
    `${conflict}, but ${describe(other, name)}. LTO has one value for all. ${advice}`,
  );
}

/** The link's options, with what its inputs were compiled with. A conflict throws. */
export function carrySettings(inputs: readonly Input[], options: CheckedOptions): CheckedOptions {
  const lto = inputs.filter(isLto).map(({ parts }) => parts);
  if (lto.length === 0) return options;
  const settings = carriedNames.flatMap((name) => {
    const value = carried(name, affectedBy(name, lto), options[name]);
    return value === undefined ? [] : [[name, value] as const];
  });
  return { ...options, ...Object.fromEntries(settings) };
}

/** Warns of each input that the link's arithmetic options cannot change. Throws if that is every one. */
export function warnOfUnaffectedInputs(inputs: readonly Input[], options: CheckedOptions): string {
  const warnings = arithmetic.flatMap((name) => {
    if (options[name] === undefined) return [];
    const differs = ({ parts }: Input): boolean =>
      !parts.settings || valueIn(parts, name) !== options[name];
    const lto = inputs.filter(isLto);
    const isInMath = name === 'ftz' || name === 'precSqrt';
    const settled = lto.filter(
      (each) => isInMath && each.parts.settings?.language === 'c++' && differs(each),
    );
    if (name === 'precSqrt' && settled.length === lto.length) {
      throw cannotTakeEffect(name, 'NVRTC has already applied its own. Give it to each Program');
    }
    return [
      ...settled.map(({ parts }) => `${name} does not reach the math functions in ${parts.name}`),
      ...inputs
        .filter((input) => !isLto(input) && differs(input))
        .map(({ parts }) => `${name} does not reach ${parts.name}, which is not LTO-IR`),
    ];
  });
  return warnings.map((each) => warning(`${each}. Compile that with it too.`)).join('');
}
