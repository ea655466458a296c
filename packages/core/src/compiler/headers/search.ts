import { isAbsolute, resolve } from 'node:path';
import { findHeaders } from '@cuda-ts/pathfinder';
import { platform } from '../../common/platform/index.js';
import { packageFile } from '../../package-file.js';
import { unlessMissing } from '../backends/releases.js';

/** How a compiler will look for headers, as its flags say. */
export interface Search {
  /** The user's, which come first. */
  readonly folders: readonly string[];
  readonly preIncludes: readonly string[];
  /** The macros of the flags, as `#define` lines. */
  readonly definitions: string;
  /** Whether `#include "x"` looks in the folder of the file that has it. */
  readonly looksBeside: boolean;
  /** Whether a flag names a macro by which headers know NVRTC, and so may undefine it. */
  readonly namesCompilerMacro: boolean;
}

/** The paths at which a header of this name is looked for, in order. */
export function placesOf(name: string, folders: readonly string[]): string[] {
  return isAbsolute(name) ? [name] : folders.map((folder) => `${folder}/${name}`);
}

export const ownHeaders = platform.withSlashes(packageFile('include'));

let toolkitFolders: string[] = [];

/** In search order: our wrappers of toolkit headers, the toolkit's, and our versions of the C library's. */
export function systemFolders(): string[] {
  // Missing folders are no error: much compiles without them, and NVRTC names a header that it lacks.
  if (toolkitFolders.length === 0) {
    const names = ['cudart', 'crt', 'cccl'] as const;
    const found = names.flatMap((name) => unlessMissing(() => findHeaders(name).path) ?? []);
    toolkitFolders = [...new Set(found)];
  }
  return [`${ownHeaders}/wrappers`, ...toolkitFolders, ownHeaders];
}

/** libcu++ defines some macros of our C headers again, to the same values, and NVRTC warns of that. */
export function withoutOwnHeaderWarnings(log: string): string {
  const kept = log.replaceAll(
    /^.*: incompatible redefinition of macro .*\n(?: .*\n)*\n?/gm,
    (warning) =>
      platform.withSlashes(warning).includes(` of ${ownHeaders}/`) ||
      warning.includes(' of cuda-ts-implicit-')
        ? ''
        : warning,
  );
  return kept.replace(/^Remark: The warnings can be suppressed.*\s*$/, '');
}

/** NVRTC adds these to every compile. */
export function appendedFlags(): string[] {
  return process.env.NVRTC_APPEND_FLAGS?.split(/\s+/).filter(Boolean) ?? [];
}

/** A value follows its flag at once, after `=` or a space, or as the next flag. */
function valuesOf(flags: readonly string[], names: string): string[] {
  const pattern = new RegExp(`^\\s*(?:${names})(?:=|\\s*)(.*)`);
  return flags.flatMap((flag, i) => {
    const value = pattern.exec(flag)?.[1];
    return (value === '' ? flags[i + 1] : value) ?? [];
  });
}

/** NVRTC always defines these. */
export const compilerMacro = /__CUDACC_(?:RTC_)?_\b/;

const defaultSearch: Search = {
  folders: [],
  preIncludes: [],
  definitions: '',
  looksBeside: true,
  namesCompilerMacro: false,
};

export function searchOf(userFlags: readonly string[], appended = appendedFlags()): Search {
  const flags = [...userFlags, ...appended];
  if (flags.length === 0) return defaultSearch;
  const macros = valuesOf(flags, '--define-macro|-D');
  return {
    folders: valuesOf(flags, '--include-path|-I').map((folder) => resolve(folder)),
    preIncludes: valuesOf(flags, '--pre-?include|-include'),
    definitions: macros.map((macro) => `#define ${macro.replace('=', ' ')}`).join('\n'),
    looksBeside: !flags.some((flag) => /^--?no-source-include/.test(flag)),
    namesCompilerMacro: flags.some((flag) => compilerMacro.test(flag)),
  };
}
