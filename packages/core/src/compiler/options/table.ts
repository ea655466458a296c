/*
 * Every option on every backend that has it. Flags, checks, the command line and docs/options.md
 * all follow from this table, and flags come in its order.
 */
import { platform } from '../../common/platform/index.js';
import {
  type Condition,
  forTarget,
  fromArch,
  ifValue,
  ltoInput,
  noLtoInput,
  sourceInput,
  valued,
  withOption,
  withoutOption,
} from './conditions.js';
import type { CppOptions, LinkerOptions, NvvmOptions, OptionName } from './types.js';
import * as value from './values.js';

/** The compilers and linkers. `'driver'` is the driver's own linker. */
export type Backend = 'NVRTC' | 'nvcc' | 'NVVM' | 'nvJitLink' | 'driver';

/** How one backend takes an option. A plain string in the table is its `flag`. */
export interface Use {
  /**
   * A `*` stands for the value, and a list repeats the flag. A flag without one is given for
   * `true`. There is none if the option is not a flag of its own.
   */
  readonly flag?: string;
  /** The value as the flag has it. Undefined leaves the flag out. */
  readonly spell?: (value: unknown) => unknown;
  /** The first release of CUDA that has the option, or that has each of the given values. */
  readonly since?: string | Readonly<Record<string, string>>;
  readonly only?: readonly Condition[];
  /** It is for the linker, which turns NVVM's output into a cubin. */
  readonly atLink?: true;
}

export type Row = Readonly<Partial<Record<Backend, Use | string>>> & {
  readonly value: value.Value;
  /** It reports on one run of the compiler, so a cache or a fatbin's several runs would spoil it. */
  readonly reports?: true;
};

/** Makes a backend's column have exactly the options of the interface that documents them. */
type Column<Key extends Backend, Options, Name> = Name extends keyof Options
  ? Record<Key, Use | string>
  : Partial<Record<Key, never>>;

type Table = {
  readonly [Name in OptionName]: Row &
    Column<'NVRTC', CppOptions, Name> &
    (Name extends keyof CppOptions ? unknown : { readonly nvcc?: never }) &
    Column<'NVVM', NvvmOptions, Name> &
    Column<'nvJitLink', LinkerOptions, Name>;
};

const { boolean, integer, line, oneOf, oneOrMore, path } = value;
const noFlag: Use = {};
const forCubin = forTarget('cubin');
const assembling = [forCubin, sourceInput];
const usingPch = [withOption('pch', 'createPch', 'usePch')];
const ltoFollowsTarget: Use = {
  only: [ifValue(true, forTarget('ltoir')), ifValue(false, forTarget('cubin', 'ptx'))],
};

const onLto = (flag: string): Use => ({ flag, only: [ltoInput] });
const onPch = (flag: string): Use => ({ flag, since: '12.8', only: usingPch });

/** For an option that NVRTC and nvcc take in the same way. */
const cpp = <T extends Use | string>(use: T): { NVRTC: T; nvcc: T } => ({ NVRTC: use, nvcc: use });
const chosenAs = (...names: string[]): Use => ({ only: [valued(...names)] });

export const table = {
  name: { value: line, ...cpp(noFlag), NVVM: noFlag, nvJitLink: noFlag, driver: noFlag },
  arch: { value: value.archList, ...cpp(noFlag), NVVM: noFlag, nvJitLink: noFlag, driver: noFlag },
  backend: {
    value: oneOf('nvrtc', 'nvcc', 'nvJitLink', 'driver'),
    ...cpp(chosenAs('nvrtc', 'nvcc')),
    nvJitLink: chosenAs('nvJitLink', 'driver'),
    driver: chosenAs('nvJitLink', 'driver'),
  },

  // Linking
  relocatableDeviceCode: {
    value: boolean,
    ...cpp({
      flag: '--relocatable-device-code=*',
      only: [ifValue(false, forTarget('cubin', 'ptx'))],
    }),
  },
  extensibleWholeProgram: { value: boolean, ...cpp('--extensible-whole-program') },
  linkTimeOptimization: {
    value: boolean,
    ...cpp(ltoFollowsTarget),
    NVVM: ltoFollowsTarget,
    nvJitLink: { only: [ifValue(true, ltoInput), ifValue(false, noLtoInput)] },
  },
  genOptLto: { value: boolean, ...cpp({ flag: '--gen-opt-lto', only: [forTarget('ltoir')] }) },
  useLibdevice: { value: boolean, NVVM: noFlag },
  extraSources: { value: value.irModules, NVVM: noFlag },
  incremental: {
    value: boolean,
    nvJitLink: { flag: '-r', since: '13.2', only: [forCubin, noLtoInput] },
  },
  kernelsUsed: {
    value: oneOrMore(line),
    nvJitLink: '-kernels-used=*',
  },
  variablesUsed: { value: oneOrMore(line), nvJitLink: onLto('-variables-used=*') },
  optimizeUnusedVariables: { value: boolean, nvJitLink: onLto('-optimize-unused-variables') },

  // Arithmetic
  useFastMath: { value: boolean, ...cpp('--use_fast_math') },
  ftz: { value: boolean, ...cpp('--ftz=*'), NVVM: '-ftz=*', nvJitLink: onLto('-ftz=*') },
  precDiv: {
    value: boolean,
    ...cpp('--prec-div=*'),
    NVVM: '-prec-div=*',
    nvJitLink: onLto('-prec-div=*'),
  },
  precSqrt: {
    value: boolean,
    ...cpp('--prec-sqrt=*'),
    NVVM: '-prec-sqrt=*',
    nvJitLink: onLto('-prec-sqrt=*'),
  },
  fma: { value: boolean, ...cpp('--fmad=*'), NVVM: '-fma=*', nvJitLink: onLto('-fma=*') },

  // Optimization
  optimizationLevel: {
    value: integer(0, 4),
    NVVM: { flag: '-opt=*', only: [valued(0, 1, 2, 3)] },
    nvJitLink: { flag: '-O*', only: [valued(0, 3), sourceInput] },
    driver: { flag: 'CU_JIT_OPTIMIZATION_LEVEL=*', only: assembling },
  },
  deviceCodeOptimize: {
    value: boolean,
    ...cpp({
      flag: '--dopt=*',
      spell: (on: unknown) => (on ? 'on' : undefined),
      only: [ifValue(false, withOption('debug'))],
    }),
    NVVM: {
      flag: '-opt=*',
      spell: (on: unknown) => (on ? 3 : 0),
      only: [withoutOption('optimizationLevel')],
    },
  },
  ofastCompile: {
    value: oneOf('0', 'min', 'mid', 'max'),
    ...cpp({ flag: '--Ofast-compile=*', since: '12.9' }),
    NVVM: { flag: '-Ofast-compile=*', since: '12.9' },
  },
  maxRegisterCount: {
    value: integer(16, 255),
    ...cpp({ flag: '--maxrregcount=*', only: [forTarget('cubin', 'ltoir')] }),
    NVVM: { atLink: true, only: [forTarget('cubin', 'ltoir')] },
    nvJitLink: { flag: '-maxrregcount=*', only: assembling },
    driver: { flag: 'CU_JIT_MAX_REGISTERS=*', only: assembling },
  },
  ptxasOptions: {
    value: oneOrMore(line),
    ...cpp({ flag: '--ptxas-options=*', only: [forCubin] }),
    NVVM: { atLink: true, only: [forCubin] },
    nvJitLink: { flag: '-Xptxas=*', only: assembling },
  },
  extraDeviceVectorization: { value: boolean, ...cpp('--extra-device-vectorization') },
  restrict: { value: boolean, ...cpp('--restrict') },
  jumpTableDensity: {
    value: integer(0, 101),
    ...cpp({ flag: '--jump-table-density=*', since: '12.4', only: [forTarget('cubin', 'ptx')] }),
    NVVM: { flag: '-jump-table-density=*', since: '12.4', only: [forTarget('cubin', 'ptx')] },
    nvJitLink: { ...onLto('-jump-table-density=*'), since: '12.4' },
  },
  splitCompile: {
    value: integer(),
    ...cpp('--split-compile=*'),
    NVVM: '-split-compile=*',
    nvJitLink: { flag: '-split-compile=*', since: '12.4', only: [sourceInput] },
    driver: { flag: 'CU_JIT_SPLIT_COMPILE=*', since: '13.0', only: assembling },
  },
  splitCompileExtended: {
    value: integer(),
    nvJitLink: { ...onLto('-split-compile-extended=*'), since: '12.4' },
  },
  noCache: {
    value: boolean,
    NVRTC: { flag: '--no-cache', since: '12.9' },
    // nvcc has no cache of its own, so this only skips the default one.
    nvcc: noFlag,
    nvJitLink: { flag: '-no-cache', since: '12.6', only: [sourceInput] },
  },

  // Debugging
  debug: {
    value: boolean,
    ...cpp('--device-debug'),
    NVVM: '-g',
    nvJitLink: { flag: '-g', only: assembling },
    driver: { flag: 'CU_JIT_GENERATE_DEBUG_INFO=1', only: assembling },
  },
  lineinfo: {
    value: boolean,
    ...cpp('--generate-line-info'),
    NVVM: '-generate-line-info',
    nvJitLink: { flag: '-lineinfo', only: assembling },
    driver: { flag: 'CU_JIT_GENERATE_LINE_INFO=1', only: assembling },
  },
  deviceStackProtector: {
    value: boolean,
    // Earlier releases take the flag, and leave a whole program unprotected.
    ...cpp({ flag: '--device-stack-protector=*', since: '13.2', only: [forCubin] }),
    // nvJitLink refuses the flag that its header lists.
    nvJitLink: { flag: '-Xptxas=--device-stack-protector=true', since: '12.6', only: assembling },
  },
  numbaDebug: {
    value: boolean,
    NVRTC: { flag: '--numba-debug', since: '13.2', only: [withOption('debug')] },
    NVVM: { flag: '-numba-debug', since: '13.1', only: [withOption('debug')] },
  },

  // The language
  std: {
    value: oneOf('c++03', 'c++11', 'c++14', 'c++17', 'c++20', 'c++23'),
    ...cpp({ flag: '--std=*', since: { 'c++23': '13.3' } }),
  },
  builtinMoveForward: { value: boolean, NVRTC: '--builtin-move-forward=*' },
  builtinInitializerList: { value: boolean, NVRTC: '--builtin-initializer-list=*' },
  deviceAsDefaultExecutionSpace: { value: boolean, NVRTC: '--device-as-default-execution-space' },
  deviceInt128: {
    value: boolean,
    NVRTC: { flag: '--device-int128', spell: (on: unknown) => on && platform.hasInt128 },
  },
  deviceFloat128: {
    value: boolean,
    NVRTC: { flag: '--device-float128', since: '12.8', only: [fromArch(100)] },
  },
  minimal: { value: boolean, NVRTC: { flag: '--minimal', since: '12.4' } },
  fdeviceSyntaxOnly: { value: boolean, ...cpp({ flag: '--fdevice-syntax-only', since: '12.4' }) },
  frandomSeed: { value: value.seed, ...cpp({ flag: '--frandom-seed=*', since: '12.9' }) },
  // With nvcc, every signature takes the second compile.
  describeStructs: { value: boolean, NVRTC: noFlag },

  // The preprocessor
  headers: { value: value.headerTexts, ...cpp(noFlag) },
  defineMacro: { value: value.macros, ...cpp('--define-macro=*') },
  undefineMacro: { value: oneOrMore(value.macroName), ...cpp('--undefine-macro=*') },
  includePath: { value: oneOrMore(path), ...cpp('--include-path=*') },
  preInclude: { value: oneOrMore(value.fileName), ...cpp('--pre-include=*') },
  noSourceInclude: { value: boolean, NVRTC: '--no-source-include' },
  useBundledHeaders: { value: path, NVRTC: { flag: '--use-bundled-headers=*', since: '13.3' } },

  // Precompiled headers
  pch: {
    value: boolean,
    NVRTC: { flag: '--pch', since: '12.8', only: [withoutOption('createPch', 'usePch')] },
  },
  createPch: {
    value: value.fileName,
    NVRTC: { flag: '--create-pch=*', since: '12.8' },
    reports: true,
  },
  usePch: { value: value.fileName, NVRTC: { flag: '--use-pch=*', since: '12.8' } },
  pchDir: { value: path, NVRTC: onPch('--pch-dir=*') },
  pchVerbose: { value: boolean, NVRTC: onPch('--pch-verbose=*') },
  pchMessages: { value: boolean, NVRTC: onPch('--pch-messages=*') },
  instantiateTemplatesInPch: { value: boolean, NVRTC: onPch('--instantiate-templates-in-pch=*') },

  // The log
  disableWarnings: { value: boolean, ...cpp('--disable-warnings') },
  warnReorder: { value: boolean, NVRTC: { flag: '--Wreorder', since: '13.1' }, nvcc: '--Wreorder' },
  warningAsError: {
    value: oneOrMore(oneOf('all-warnings', 'reorder', 'deprecated-declarations')),
    NVRTC: { flag: '--warning-as-error=*', since: '13.1' },
    nvcc: '--Werror=*',
  },
  diagSuppress: { value: oneOrMore(integer()), ...cpp('--diag-suppress=*') },
  diagWarn: { value: oneOrMore(integer()), ...cpp('--diag-warn=*') },
  diagError: { value: oneOrMore(integer()), ...cpp('--diag-error=*') },
  noDisplayErrorNumber: { value: boolean, ...cpp('--no-display-error-number') },
  briefDiagnostics: { value: boolean, ...cpp({ flag: '--brief-diagnostics=*', since: '12.1' }) },
  optimizationInfo: { value: oneOf('inline'), ...cpp('--optimization-info=*') },
  verbose: {
    value: boolean,
    nvJitLink: { flag: '-verbose', only: [forCubin] },
    driver: { flag: 'CU_JIT_LOG_VERBOSE=1', only: [forCubin] },
  },
  time: {
    value: value.booleanOrPath,
    ...cpp({
      flag: '--time=*',
      spell: (file: unknown) => (file === true ? '-' : file || undefined),
      since: '12.1',
    }),
    nvJitLink: { flag: '-time', only: [valued(true, false)] },
    driver: { flag: 'CU_JIT_WALL_TIME=0', only: [valued(true, false)] },
    reports: true,
  },
  fdeviceTimeTrace: {
    value: path,
    ...cpp({
      flag: '--fdevice-time-trace=*',
      // NVRTC adds the extension.
      spell: (file: unknown) => String(file).replace(/\.json$/, ''),
      since: '12.6',
    }),
    reports: true,
  },

  extraFlags: { value: value.flagList, ...cpp('*'), NVVM: '*', nvJitLink: '*', driver: '*' },
} satisfies Table;

/** Options once they are checked: copies, with lists as arrays and paths as strings. */
export type CheckedOptions = {
  readonly [Name in OptionName]?: ReturnType<(typeof table)[Name]['value']['check']>;
};

export const rows = Object.entries(table) as readonly [OptionName, Row][];

const positions = new Map<string, number>(rows.map(([name], i) => [name, i]));

function positionOf(name: string): number {
  return positions.get(name) ?? rows.length;
}

export function rowOf(name: string): Row | undefined {
  return rows[positionOf(name)]?.[1];
}

/** The rows of the options that were given, in the table's order. */
export function rowsIn(options: CheckedOptions): (readonly [OptionName, Row])[] {
  return Object.keys(options)
    .map(positionOf)
    .sort((a, b) => a - b)
    .map((position) => rows[position])
    .filter((row) => row !== undefined);
}

export function useOf(row: Row, backend: Backend): Use | undefined {
  const use = row[backend];
  return typeof use === 'string' ? { flag: use } : use;
}
