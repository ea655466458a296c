import { rmSync } from 'node:fs';
import { CudaError } from '@cuda-ts/bindings';
import {
  nvrtcAddNameExpression,
  nvrtcCompileProgram,
  nvrtcCreateProgram,
  nvrtcDestroyProgram,
  nvrtcGetCUBIN,
  nvrtcGetLoweredName,
  nvrtcGetLTOIR,
  nvrtcGetPCHCreateStatus,
  nvrtcGetPCHHeapSizeRequired,
  nvrtcGetProgramLog,
  nvrtcGetPTX,
  type nvrtcProgram,
  nvrtcResult,
  nvrtcSetFlowCallback,
  nvrtcSetPCHHeapSize,
  nvrtcVersion,
} from '@cuda-ts/bindings/nvrtc';
import { untilSettled } from '../../common/abort.js';
import { perform, type Steps } from '../../common/steps.js';
import { CompileError } from '../errors.js';
import { encodePtx } from '../formats/ptx.js';
import { runIsolated } from './isolation.js';
import type { CppJob, Output } from './job.js';
import { isOlder, releaseOf } from './releases.js';

/** What became of making a precompiled header. One that is reused is `'notAttempted'`. */
export type PchStatus = 'created' | 'notAttempted' | 'failed';

export interface Compiled extends Output {
  /** Empty when the target is LTO-IR. */
  readonly ptx: string;
  /** Symbols by name expression. */
  readonly lowered: ReadonlyMap<string, string>;
  readonly pchStatus: PchStatus | undefined;
}

const traceFlag = '--fdevice-time-trace=';

/** NVRTC 13.2 can crash if it is cancelled in its optimizer, and 13.1 is untested. */
function canCancel(): boolean {
  const release = releaseOf('NVRTC');
  return !isOlder(release, '12.8') && isOlder(release, '13.1');
}

/** If NVRTC can, it stops early on an abort, and when its process or worker ends. */
function compileCancellably(program: nvrtcProgram, flags: readonly string[]): Steps<void> {
  return perform({
    block: () => nvrtcCompileProgram(program, flags),
    start(signal) {
      const cancelled = new Int32Array(new SharedArrayBuffer(4));
      if (canCancel()) nvrtcSetFlowCallback(program, cancelled);
      const compiling = nvrtcCompileProgram.async(program, flags);
      return untilSettled(compiling, signal, () => Atomics.store(cancelled, 0, 1));
    },
  });
}

let isLoaded = false;

/** Loading NVRTC can take a tenth of a second, and the first call's thread does it. */
function* load(): Steps<void> {
  if (!isLoaded)
    yield* perform({ block: () => undefined as unknown, start: () => nvrtcVersion.async() });
  isLoaded = true;
}

function pchStatusOf(result: nvrtcResult): PchStatus {
  if (result === nvrtcResult.NVRTC_SUCCESS) return 'created';
  return result === nvrtcResult.NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED ? 'notAttempted' : 'failed';
}

function readCode(program: nvrtcProgram, { name, target }: CppJob): Output & { ptx: string } {
  const log = nvrtcGetProgramLog(program);
  const ptx = nvrtcGetPTX(program);
  const getBinary = target === 'cubin' ? nvrtcGetCUBIN : nvrtcGetLTOIR;
  const bytes = target === 'ptx' ? encodePtx(ptx) : getBinary(program);
  // NVRTC's getters succeed for output that it did not make.
  if (bytes.length === 0) {
    throw new CompileError(`${name} gave no ${target}: extraFlags ask for other output`, log);
  }
  return { bytes, ptx, log };
}

/** One run of NVRTC, or two if its heap for precompiled headers has to grow. */
export function* runNvrtc(
  job: CppJob,
  nameExpressions: readonly string[],
  mayGrowHeap = true,
): Steps<Compiled> {
  if (job.isIsolated) {
    const request = { job: { ...job, isIsolated: false }, nameExpressions };
    return yield* runIsolated<Compiled>({ backend: 'NVRTC', ...request });
  }
  const { source, name, headers, flags } = job;
  // NVRTC appends to an existing trace file, and then fails to parse it.
  const trace = flags.find((flag) => flag.startsWith(traceFlag))?.slice(traceFlag.length);
  if (trace) rmSync(`${trace}.json`, { force: true });

  yield* load();
  const program = nvrtcCreateProgram(source, name, Object.values(headers), Object.keys(headers));
  try {
    for (const expression of new Set(nameExpressions)) nvrtcAddNameExpression(program, expression);
    yield* compileCancellably(program, flags);

    const makesPch = flags.some((flag) => /^--?(pch$|create-pch)/.test(flag));
    const pchResult = makesPch ? nvrtcGetPCHCreateStatus(program) : undefined;
    if (pchResult === nvrtcResult.NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED && mayGrowHeap) {
      nvrtcSetPCHHeapSize(nvrtcGetPCHHeapSizeRequired(program));
      return yield* runNvrtc(job, nameExpressions, false);
    }
    const code = readCode(program, job);
    const lowered = nameExpressions.map(
      (each) => [each, nvrtcGetLoweredName(program, each)] as const,
    );
    const pchStatus = pchResult === undefined ? undefined : pchStatusOf(pchResult);
    return { ...code, lowered: new Map(lowered), pchStatus };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    const log = nvrtcGetProgramLog(program) || cause.message;
    // NVRTC's log does not name the architecture that it refuses, which another release may support.
    const isRefusal = cause.status === nvrtcResult.NVRTC_ERROR_INVALID_OPTION;
    const setting = isRefusal ? ` with ${flags[0]} on NVRTC ${releaseOf('NVRTC')}` : '';
    throw new CompileError(`${name} did not compile${setting}`, log, { cause });
  } finally {
    nvrtcDestroyProgram(program);
  }
}
