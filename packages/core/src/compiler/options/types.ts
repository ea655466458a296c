/** A file or a folder: a path, or a `file:` URL. */
export type Path = string | URL;

/** One value, or a list of them. */
export type OneOrMore<T> = T | readonly T[];

/** The options that every compile and link has. */
export interface BuildOptions {
  /** Such as `'sm_90'`, or a list for a fatbin. By default that of device 0. */
  readonly arch?: OneOrMore<string> | undefined;
  /** What diagnostics and errors call it. */
  readonly name?: string | undefined;
  /** Adds debug information, and turns optimization off. */
  readonly debug?: boolean | undefined;
  /** Keeps source lines in the code, for profilers and compute-sanitizer. */
  readonly lineinfo?: boolean | undefined;
  /** The most registers that a thread may use, from 16 to 255. */
  readonly maxRegisterCount?: number | undefined;
  /** Flags for the PTX assembler, one in each string. */
  readonly ptxasOptions?: OneOrMore<string> | undefined;
  /** Threads to optimize with. 0 is as many as there are cores. */
  readonly splitCompile?: number | undefined;
  /** Passed to the backend as they are, unchecked. */
  readonly extraFlags?: readonly string[] | undefined;
}

/** The options that apply while code is above the level of PTX. */
export interface OptimizerOptions {
  /** Flushes subnormal `float` values to zero. */
  readonly ftz?: boolean | undefined;
  /** `false` makes `float` division faster and approximate. */
  readonly precDiv?: boolean | undefined;
  /** `false` makes `float` square roots faster and approximate. */
  readonly precSqrt?: boolean | undefined;
  /** `false` keeps a multiplication and an addition from being fused. */
  readonly fma?: boolean | undefined;
  /** The percentage of cases from which a `switch` becomes a jump table. 101 is never. */
  readonly jumpTableDensity?: number | undefined;
  /** Follows from the target `'ltoir'`, or from LTO-IR among a link's inputs. */
  readonly linkTimeOptimization?: boolean | undefined;
}

/** The options that CUDA C++ and NVVM IR share. */
export interface CompilerOptions extends BuildOptions, OptimizerOptions {
  /** Optimizes even with `debug`. */
  readonly deviceCodeOptimize?: boolean | undefined;
  /** Gives up optimization for a faster compile. */
  readonly ofastCompile?: '0' | 'min' | 'mid' | 'max' | undefined;
  /** Debug information in the form that Numba's tools read. */
  readonly numbaDebug?: boolean | undefined;
}

/** The two compilers of CUDA C++. */
export type CppBackend = 'nvrtc' | 'nvcc';

/** Options of a {@link Program} in CUDA C++. */
export interface CppOptions extends CompilerOptions {
  /** The compiler to use. By default NVRTC, and nvcc for a source that has host code. */
  readonly backend?: CppBackend | undefined;
  /** The text of headers, by the name that includes them. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Folders to look for headers in, ahead of the toolkit's. */
  readonly includePath?: OneOrMore<Path> | undefined;
  /** Headers to read before the source, each named as in an `#include`. */
  readonly preInclude?: OneOrMore<Path> | undefined;
  /** Keeps `#include "x"` from looking beside the file that has it. */
  readonly noSourceInclude?: boolean | undefined;
  /** A folder to unpack NVRTC's own copy of the toolkit's headers into, and use them from. */
  readonly useBundledHeaders?: Path | undefined;
  /** Macros by name. `true` defines one with no value given, and `false` leaves it undefined. */
  readonly defineMacro?: Readonly<Record<string, string | number | bigint | boolean>> | undefined;
  /** Macros to undefine. */
  readonly undefineMacro?: OneOrMore<string> | undefined;
  /** The C++ standard. C++03 gives only the signatures that PTX does. */
  readonly std?: 'c++03' | 'c++11' | 'c++14' | 'c++17' | 'c++20' | 'c++23' | undefined;
  /** Makes code that can be linked with other code. */
  readonly relocatableDeviceCode?: boolean | undefined;
  /** Makes a whole program that may still call the device runtime. */
  readonly extensibleWholeProgram?: boolean | undefined;
  /** Sets `ftz`, clears `precDiv` and `precSqrt`, and uses approximate math functions. */
  readonly useFastMath?: boolean | undefined;
  /** Vectorizes more eagerly. */
  readonly extraDeviceVectorization?: boolean | undefined;
  /** Runs the optimizer before writing LTO-IR. */
  readonly genOptLto?: boolean | undefined;
  /** Takes every pointer parameter of a kernel for `__restrict__`. */
  readonly restrict?: boolean | undefined;
  /** `false` leaves out the built-in `std::move` and `std::forward`. */
  readonly builtinMoveForward?: boolean | undefined;
  /** `false` leaves out the built-in `std::initializer_list`. */
  readonly builtinInitializerList?: boolean | undefined;
  /** Takes a function without an execution space for `__device__`. */
  readonly deviceAsDefaultExecutionSpace?: boolean | undefined;
  /** Allows `__int128`. Windows has none, and ignores it. */
  readonly deviceInt128?: boolean | undefined;
  /** Allows `__float128`. */
  readonly deviceFloat128?: boolean | undefined;
  /** Leaves out textures, surfaces and the device runtime, for a faster compile. */
  readonly minimal?: boolean | undefined;
  /** Adds stack canaries to the functions that the assembler judges to be at risk. */
  readonly deviceStackProtector?: boolean | undefined;
  /** Only checks the source. The result has a log, and no code. */
  readonly fdeviceSyntaxOnly?: boolean | undefined;
  /** `false` spares the second compile that reads structs. Only their sizes are then checked. */
  readonly describeStructs?: boolean | undefined;
  /** Fixes the symbols in anonymous namespaces. Give each linked unit its own. */
  readonly frandomSeed?: string | number | undefined;
  /** Leaves all warnings out of the log. */
  readonly disableWarnings?: boolean | undefined;
  /** Warns of member initializers that are not in the members' order. */
  readonly warnReorder?: boolean | undefined;
  /** Kinds of warning to make errors. */
  readonly warningAsError?:
    OneOrMore<'all-warnings' | 'reorder' | 'deprecated-declarations'> | undefined;
  /** Numbers of diagnostics to leave out. */
  readonly diagSuppress?: OneOrMore<number> | undefined;
  /** Numbers of diagnostics to make warnings. */
  readonly diagWarn?: OneOrMore<number> | undefined;
  /** Numbers of diagnostics to make errors. */
  readonly diagError?: OneOrMore<number> | undefined;
  /** Leaves the numbers out of diagnostics. */
  readonly noDisplayErrorNumber?: boolean | undefined;
  /** Leaves the source line out of diagnostics. */
  readonly briefDiagnostics?: boolean | undefined;
  /** Logs what was inlined. */
  readonly optimizationInfo?: 'inline' | undefined;
  /** Logs how long each phase took. CUDA C++ also takes a CSV file to append that to. */
  readonly time?: boolean | Path | undefined;
  /** A `.json` file to write a trace of the compile to, for Perfetto. */
  readonly fdeviceTimeTrace?: Path | undefined;
  /** Skips the default cache. `false` lets NVRTC use the driver's, which can ignore other options. */
  readonly noCache?: boolean | undefined;
  /** Precompiles the headers that the source begins with, and reuses them in this process. */
  readonly pch?: boolean | undefined;
  /** A file to precompile those headers into. */
  readonly createPch?: Path | undefined;
  /** A file that `createPch` wrote in this process. */
  readonly usePch?: Path | undefined;
  /** The folder for precompiled headers. That of `pch` is by default a temporary one. */
  readonly pchDir?: Path | undefined;
  /** Logs why a precompiled header could not be used. */
  readonly pchVerbose?: boolean | undefined;
  /** `false` keeps precompiled headers out of the log, and lets the default cache serve `pch`. */
  readonly pchMessages?: boolean | undefined;
  /** `false` leaves templates uninstantiated in a precompiled header. */
  readonly instantiateTemplatesInPch?: boolean | undefined;
}

/** Options of a {@link Program} in NVVM IR. */
export interface NvvmOptions extends CompilerOptions {
  /** From 0, for no optimization. */
  readonly optimizationLevel?: 0 | 1 | 2 | 3 | undefined;
  /** Links the toolkit's libdevice, which has `__nv_sinf` and the other math functions. */
  readonly useLibdevice?: boolean | undefined;
  /** More modules of NVVM IR, as text or bitcode, by name. */
  readonly extraSources?: Readonly<Record<string, string | Uint8Array>> | undefined;
}

/** The two linkers. */
export type LinkerBackend = 'nvJitLink' | 'driver';

/** Options of a {@link Program} in PTX, which a linker assembles. */
export interface PtxOptions extends BuildOptions {
  /** The linker to use. By default nvJitLink, and the driver's where that is missing. */
  readonly backend?: LinkerBackend | undefined;
  /** From 0, for no optimization. */
  readonly optimizationLevel?: 0 | 1 | 2 | 3 | 4 | undefined;
  /** Logs each kernel's registers and memory. */
  readonly verbose?: boolean | undefined;
  /** Logs how long each phase took. */
  readonly time?: boolean | undefined;
  /** Bypasses the driver's cache. It is the default with `verbose` or `ptxasOptions`. */
  readonly noCache?: boolean | undefined;
  /** Keeps only the kernels with these names, or whose symbols contain them. */
  readonly kernelsUsed?: OneOrMore<string> | undefined;
  /** Adds stack canaries to the functions that the assembler judges to be at risk. */
  readonly deviceStackProtector?: boolean | undefined;
  /** Allows undefined symbols, and makes a cubin that can be linked again. */
  readonly incremental?: boolean | undefined;
}

/** Options of a {@link Linker}. */
export interface LinkerOptions extends PtxOptions, OptimizerOptions {
  /** Drops the variables that no kernel uses, apart from those whose symbols contain these. */
  readonly variablesUsed?: OneOrMore<string> | undefined;
  /** Drops the variables that no kernel uses. */
  readonly optimizeUnusedVariables?: boolean | undefined;
  /** Like `splitCompile`, but splits further, which may slow the code. */
  readonly splitCompileExtended?: number | undefined;
}

/** The name of any option of a compile or a link. */
export type OptionName = keyof CppOptions | keyof NvvmOptions | keyof LinkerOptions;

/** `Options`, with those of other backends forbidden. */
export type Only<Options> = Options & {
  readonly [Name in Exclude<OptionName, keyof Options>]?: never;
};

/** What a {@link Program} can be written in. */
export type Language = 'c++' | 'ptx' | 'nvvm';

/** Options of a {@link Program}, by its language. */
export type ProgramOptions =
  | ({
      /** CUDA C++, which is the default. */
      readonly language?: 'c++' | undefined;
    } & Only<CppOptions>)
  | ({
      /** PTX, which a linker assembles. */
      readonly language: 'ptx';
    } & Only<PtxOptions>)
  | ({
      /** NVVM IR, as text or bitcode. */
      readonly language: 'nvvm';
    } & Only<NvvmOptions>);

/** Options of {@link Program.fromFile}, where the file's extension can tell the language. */
export type FileProgramOptions =
  | ProgramOptions
  | ({
      /** Left to the extension: `.ptx` is PTX, and `.ll` and `.bc` are NVVM IR. */
      readonly language?: undefined;
    } & (Only<PtxOptions> | Only<NvvmOptions>));
