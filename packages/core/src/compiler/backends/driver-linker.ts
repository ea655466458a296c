import { CudaError } from '@cuda-ts/bindings';
import {
  CUjit_option,
  CUjitInputType,
  cuLinkAddData,
  cuLinkComplete,
  cuLinkCreate,
  cuLinkDestroy,
  type CUlinkState,
} from '@cuda-ts/bindings/driver';
import { wrongValue } from '../../common/errors.js';
import type { Steps } from '../../common/steps.js';
import { primaryContext } from '../../context/context.js';
import { Gpu, initialize } from '../../context/gpu.js';
import { JitLog } from '../../context/jit-log.js';
import { quietly } from '../../context/release.js';
import { archNumber } from '../arch.js';
import { LinkError } from '../errors.js';
import { type LinkJob, namesOf, type Output, withFileName } from './job.js';

const inputTypes = {
  cubin: CUjitInputType.CU_JIT_INPUT_CUBIN,
  ptx: CUjitInputType.CU_JIT_INPUT_PTX,
  ltoir: CUjitInputType.CU_JIT_INPUT_NVVM,
  fatbin: CUjitInputType.CU_JIT_INPUT_FATBINARY,
  object: CUjitInputType.CU_JIT_INPUT_OBJECT,
  library: CUjitInputType.CU_JIT_INPUT_LIBRARY,
};

/** The architecture as a `CUjit_target`. */
export function targetFlag(arch: string): string {
  const base = arch.endsWith('a') ? 0x10000 : arch.endsWith('f') ? 0x20000 : 0;
  return `CU_JIT_TARGET=${base + archNumber(arch)}`;
}

/** The driver takes no flags, so ours are `CU_JIT_…=value`. Options whose value is a pointer are refused. */
function parseFlag(flag: string): [CUjit_option, number] {
  const [, name = '', value] = /^(\w+)=(\d+)$/.exec(flag) ?? [];
  if (!Object.hasOwn(CUjit_option, name) || /_(BUFFER|SYMBOL|REFERENCED)/.test(name)) {
    throw wrongValue("A flag of the driver's linker", "like 'CU_JIT_CACHE_MODE=1'", flag);
  }
  return [CUjit_option[name as keyof typeof CUjit_option], Number(value)];
}

/** One run of the driver's linker, in the context of device 0. Throws {@link LinkError}. */
export function* runDriverLinker({ inputs, flags }: LinkJob): Steps<Output> {
  const log = new JitLog(flags.map(parseFlag));
  yield* initialize();
  const context = yield* primaryContext(Gpu.get(0));
  let state: CUlinkState | undefined;
  let [subject, problem] = ["The driver's linker", `refused ${flags.join(' ')}`];
  try {
    state = context.run(() => cuLinkCreate(log.options, log.values));
    for (const { type, bytes, name } of inputs) {
      [subject, problem] = [name, 'could not be added to the link'];
      yield* context.call(cuLinkAddData, state, inputTypes[type], bytes, name, [], []);
    }
    [subject, problem] = [namesOf(inputs), 'did not link'];
    const bytes = yield* context.call(cuLinkComplete, state);
    return { bytes, log: log.text };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    const text = withFileName(log.text, subject) || cause.message;
    throw new LinkError(`${subject} ${problem}`, text, { cause });
  } finally {
    quietly(context, () => state && cuLinkDestroy(state));
  }
}
