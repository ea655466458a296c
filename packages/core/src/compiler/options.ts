import {
  checkArray,
  checkBoolean,
  checkOneOf,
  checkOptions,
  checkString,
  isRecord,
} from '../common/checks.js';
import { withCode, wrongType, wrongValue } from '../common/errors.js';
import { absolutePath } from './files.js';

/** The options that compiling and linking share. */
export interface BuildOptions {
  /** Such as `'sm_90'`. By default that of device 0, and required where there is none. */
  readonly arch?: string | undefined;
  /** Follows from the target `'ltoir'`, or from LTO-IR among a link's inputs. */
  readonly linkTimeOptimization?: boolean | undefined;
  /** Passed to the backend as they are. */
  readonly extraFlags?: readonly string[] | undefined;
}

/** Options of a {@link Linker}. */
export type LinkerOptions = BuildOptions;

/** Options of a {@link Program}. */
export interface ProgramOptions extends BuildOptions {
  /** The language of the source. */
  readonly language?: 'c++' | undefined;
  /** The file name in diagnostics. */
  readonly name?: string | undefined;
  /** The text of headers, by the name that includes them. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Folders to look for headers in, ahead of the toolkit's. */
  readonly includePath?: string | URL | readonly (string | URL)[] | undefined;
  /** Macros by name. `true` defines one with no value given, and `false` leaves it undefined. */
  readonly defineMacro?: Readonly<Record<string, string | number | bigint | boolean>> | undefined;
  /** The C++ standard. */
  readonly std?: 'c++03' | 'c++11' | 'c++14' | 'c++17' | 'c++20' | undefined;
  /** Keeps source lines in the code, for profilers and compute-sanitizer. */
  readonly lineinfo?: boolean | undefined;
  /** Makes a cubin or PTX that can be linked with others. */
  readonly relocatableDeviceCode?: boolean | undefined;
}

export type Backend = 'NVRTC' | 'nvJitLink';

/** Checks an option's value and gives its flags. */
type Translate = (what: string, value: unknown) => string[];

/** For options that are not flags of their own: Program and Linker read them. */
const elsewhere: Translate = () => [];

function when(flag: string): Translate {
  return (what, value) => (checkBoolean(what, value) ? [flag] : []);
}

const implied: Translate = (what, value) => {
  checkBoolean(what, value);
  return [];
};

const verbatim: Translate = (what, value) => checkArray(what, value, checkString);

const includeFlags: Translate = (what, value) =>
  checkArray(what, Array.isArray(value) ? value : [value], absolutePath).map(
    (path) => `--include-path=${path}`,
  );

const macroFlags: Translate = (what, macros) => {
  if (!isRecord(macros)) throw wrongType(what, 'an object of values by name', macros);
  return Object.entries(macros).flatMap(([name, value]) => {
    if (!/^[A-Za-z_]\w*(\([\w\s,.]*\))?$/.test(name)) {
      throw wrongValue(`A key of ${what}`, "a macro's name", name);
    }
    if (typeof value === 'boolean') return value ? [`--define-macro=${name}`] : [];
    if (!['string', 'number', 'bigint'].includes(typeof value) || /[\0\r\n]/.test(String(value))) {
      throw wrongValue(`${what}.${name}`, 'a number, a boolean or one line of text', value);
    }
    return [`--define-macro=${name}=${String(value)}`];
  });
};

const standards = ['c++03', 'c++11', 'c++14', 'c++17', 'c++20'];

/** Every option, on each backend where it has an effect. Flags come in this order. */
const table: Record<keyof ProgramOptions, Partial<Record<Backend, Translate>>> = {
  language: { NVRTC: elsewhere },
  name: { NVRTC: elsewhere },
  headers: { NVRTC: elsewhere },
  arch: { NVRTC: elsewhere, nvJitLink: elsewhere },
  linkTimeOptimization: { NVRTC: implied, nvJitLink: implied },
  std: { NVRTC: (what, value) => [`--std=${checkOneOf(what, value, standards)}`] },
  relocatableDeviceCode: { NVRTC: when('--relocatable-device-code=true') },
  lineinfo: { NVRTC: when('--generate-line-info') },
  defineMacro: { NVRTC: macroFlags },
  includePath: { NVRTC: includeFlags },
  extraFlags: { NVRTC: verbatim, nvJitLink: verbatim },
};

/** The flags for a backend. An option that it has no use for throws. */
export function translateOptions(backend: Backend, options: ProgramOptions): string[] {
  const rows = Object.entries(table).filter(([, row]) => row[backend]);
  const names = rows.map(([name]) => name);
  checkOptions(`${backend === 'NVRTC' ? 'Program' : 'Linker'} (${backend})`, options, names);
  return rows.flatMap(([name, row]) => {
    const value = options[name as keyof ProgramOptions];
    return value === undefined ? [] : (row[backend]?.(name, value) ?? []);
  });
}

/** Refuses a `linkTimeOptimization` that could not be honoured. */
export function checkLto(
  backend: Backend,
  asked: boolean | undefined,
  applies: boolean,
  rule: string,
): void {
  if (asked === undefined || asked === applies) return;
  const message = `linkTimeOptimization cannot be ${asked} here: ${backend} does it ${rule}`;
  throw withCode('ERR_UNSUPPORTED_OPTION', new TypeError(message));
}
