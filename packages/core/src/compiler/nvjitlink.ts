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
import { call, type Steps } from '../common/steps.js';
import { LinkError } from './errors.js';
import type { CodeType } from './formats/index.js';
import { encodePtx } from './formats/ptx.js';

/** What a link can produce. */
export type LinkTarget = 'cubin' | 'ptx';

export interface LinkInput {
  readonly type: CodeType;
  readonly bytes: Uint8Array;
  readonly name: string;
}

const inputTypes = {
  cubin: nvJitLinkInputType.NVJITLINK_INPUT_CUBIN,
  ptx: nvJitLinkInputType.NVJITLINK_INPUT_PTX,
  ltoir: nvJitLinkInputType.NVJITLINK_INPUT_LTOIR,
};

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
export function* runNvJitLink(
  inputs: readonly LinkInput[],
  flags: readonly string[],
  target: LinkTarget,
): Steps<{ bytes: Uint8Array; log: string }> {
  const linker = create(flags);
  let problem = '';
  try {
    for (const { type, bytes, name } of inputs) {
      problem = `${name} could not be added to the link`;
      yield* call(nvJitLinkAddData, linker, inputTypes[type], bytes, name);
    }
    problem = `${inputs.map(({ name }) => name).join(', ')} did not link`;
    yield* call(nvJitLinkComplete, linker);
    const bytes =
      target === 'cubin'
        ? nvJitLinkGetLinkedCubin(linker)
        : encodePtx(nvJitLinkGetLinkedPtx(linker));
    return { bytes, log: logOf(linker) };
  } catch (cause) {
    if (!(cause instanceof CudaError)) throw cause;
    throw new LinkError(problem, logOf(linker) || cause.message, { cause });
  } finally {
    nvJitLinkDestroy(linker);
  }
}
