import { CudaError } from '@cuda-ts/bindings';
import {
  nvJitLinkAddData,
  nvJitLinkComplete,
  nvJitLinkCreate,
  nvJitLinkDestroy,
  nvJitLinkGetErrorLog,
  nvJitLinkGetInfoLog,
  nvJitLinkGetLinkedCubin,
  nvJitLinkGetLinkedPtx,
  type nvJitLinkHandle,
  nvJitLinkInputType,
} from '@cuda-ts/bindings/nvjitlink';
import { call, type Steps } from '../../common/steps.js';
import { LinkError } from '../errors.js';
import { encodePtx } from '../formats/ptx.js';
import { type LinkJob, namesOf, type Output, withFileName } from './job.js';

const inputTypes = {
  cubin: nvJitLinkInputType.NVJITLINK_INPUT_CUBIN,
  ptx: nvJitLinkInputType.NVJITLINK_INPUT_PTX,
  ltoir: nvJitLinkInputType.NVJITLINK_INPUT_LTOIR,
  fatbin: nvJitLinkInputType.NVJITLINK_INPUT_FATBIN,
  object: nvJitLinkInputType.NVJITLINK_INPUT_OBJECT,
  library: nvJitLinkInputType.NVJITLINK_INPUT_LIBRARY,
};

/** Cubins up to this total are added with a blocking call, which saves a trip through the event loop. For sm_120 it takes 0.6 ms. */
const quickCubinBytes = 16 * 1024;

function logOf(linker: nvJitLinkHandle): string {
  return nvJitLinkGetErrorLog(linker) + nvJitLinkGetInfoLog(linker);
}

function create(flags: readonly string[]): nvJitLinkHandle {
  try {
    return nvJitLinkCreate(flags);
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    // The handle is left alone after this: destroying it crashes nvJitLink 12.1.
    const handle = cause.outputs?.handle as nvJitLinkHandle | undefined;
    const log = handle ? logOf(handle) : '';
    throw new LinkError(`nvJitLink refused ${flags.join(' ')}`, log || cause.message, { cause });
  }
}

/** One run of nvJitLink. Throws {@link LinkError} at the first step that fails. */
export function* runNvJitLink({ inputs, flags, target }: LinkJob): Steps<Output> {
  const linker = create(flags);
  let [subject, problem] = ['', 'could not be added to the link'];
  let quickBytes = quickCubinBytes;
  try {
    for (const { type, bytes, name } of inputs) {
      subject = name;
      const args = [linker, inputTypes[type], bytes, name] as const;
      if (type === 'cubin' && (quickBytes -= bytes.length) >= 0) nvJitLinkAddData(...args);
      else yield* call(nvJitLinkAddData, ...args);
    }
    [subject, problem] = [namesOf(inputs), 'did not link'];
    yield* call(nvJitLinkComplete, linker);
    const bytes =
      target === 'cubin'
        ? nvJitLinkGetLinkedCubin(linker)
        : encodePtx(nvJitLinkGetLinkedPtx(linker));
    return { bytes, log: logOf(linker) };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    const log = withFileName(logOf(linker), subject) || cause.message;
    throw new LinkError(`${subject} ${problem}`, log, { cause });
  } finally {
    nvJitLinkDestroy(linker);
  }
}
