import { CudaError } from '@cuda-ts/bindings';
import {
  nvvmAddModuleToProgram,
  nvvmCompileProgram,
  nvvmCreateProgram,
  nvvmDestroyProgram,
  nvvmGetCompiledResult,
  nvvmGetProgramLog,
  nvvmLazyAddModuleToProgram,
  nvvmVerifyProgram,
} from '@cuda-ts/bindings/nvvm';
import { call, type Steps } from '../../common/steps.js';
import { CompileError } from '../errors.js';
import { decodeText, encodePtx } from '../formats/ptx.js';
import { namesOf, type NvvmJob, type Output } from './job.js';

/** One run of libNVVM. Throws {@link CompileError}. */
export function* runNvvm(job: NvvmJob): Steps<Output> {
  const { inputs, libdevice, flags, target, verifies } = job;
  const program = nvvmCreateProgram();
  try {
    for (const { name, source } of inputs) nvvmAddModuleToProgram(program, source, name);
    if (libdevice) nvvmLazyAddModuleToProgram(program, libdevice, 'libdevice');
    // The compile does not check that the IR is valid.
    if (verifies) yield* call(nvvmVerifyProgram, program, flags);
    yield* call(nvvmCompileProgram, program, flags);
    const result = nvvmGetCompiledResult(program);
    const bytes = target === 'ptx' ? encodePtx(decodeText(result)) : result;
    return { bytes, log: nvvmGetProgramLog(program) };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    const log = nvvmGetProgramLog(program) || cause.message;
    throw new CompileError(`${namesOf(inputs)} did not compile`, log, { cause });
  } finally {
    nvvmDestroyProgram(program);
  }
}
