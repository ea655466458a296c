import { CudaError } from '@cuda-ts/bindings';
import {
  nvrtcAddNameExpression,
  nvrtcCompileProgram,
  nvrtcCreateProgram,
  nvrtcDestroyProgram,
  nvrtcGetCUBIN,
  nvrtcGetLoweredName,
  nvrtcGetLTOIR,
  nvrtcGetProgramLog,
  nvrtcGetPTX,
} from '@cuda-ts/bindings/nvrtc';
import { call, type Steps } from '../common/steps.js';
import { CompileError } from './errors.js';
import type { CodeType } from './formats/index.js';
import { encodePtx } from './formats/ptx.js';

/** What NVRTC is given. */
export interface Unit {
  readonly source: string;
  readonly name: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly flags: readonly string[];
  readonly target: CodeType;
}

export interface Compiled {
  readonly bytes: Uint8Array;
  /** Empty when the target is LTO-IR. */
  readonly ptx: string;
  readonly log: string;
  /** Symbols by name expression. */
  readonly lowered: ReadonlyMap<string, string>;
}

/** One run of NVRTC. Throws {@link CompileError}. */
export function* runNvrtc(unit: Unit, nameExpressions: readonly string[]): Steps<Compiled> {
  const { source, name, headers, flags, target } = unit;
  const program = nvrtcCreateProgram(source, name, Object.values(headers), Object.keys(headers));
  try {
    for (const expression of new Set(nameExpressions)) nvrtcAddNameExpression(program, expression);
    yield* call(nvrtcCompileProgram, program, flags);

    const log = nvrtcGetProgramLog(program);
    const ptx = nvrtcGetPTX(program);
    const bytes =
      target === 'ptx'
        ? encodePtx(ptx)
        : (target === 'cubin' ? nvrtcGetCUBIN : nvrtcGetLTOIR)(program);
    // NVRTC's getters succeed for output that it did not make.
    if (bytes.length === 0) {
      throw new CompileError(`${name} gave no ${target}: extraFlags ask for other output`, log);
    }
    const lowered = nameExpressions.map(
      (each) => [each, nvrtcGetLoweredName(program, each)] as const,
    );
    return { bytes, ptx, log, lowered: new Map(lowered) };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    const log = nvrtcGetProgramLog(program) || cause.message;
    throw new CompileError(`${name} did not compile`, log, { cause });
  } finally {
    nvrtcDestroyProgram(program);
  }
}
