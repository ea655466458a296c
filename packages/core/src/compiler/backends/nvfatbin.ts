import {
  nvFatbinAddCubin,
  nvFatbinAddPTX,
  nvFatbinCreate,
  nvFatbinDestroy,
  nvFatbinGet,
} from '@cuda-ts/bindings/nvfatbin';
import { call, type Steps } from '../../common/steps.js';

export interface FatbinEntry {
  readonly form: 'cubin' | 'ptx';
  readonly arch: string;
  readonly bytes: Uint8Array;
}

export function* runNvFatbin(entries: readonly FatbinEntry[]): Steps<Uint8Array> {
  // An older driver cannot decompress the format of a newer toolkit.
  const fatbin = nvFatbinCreate(['-compress=false']);
  try {
    for (const { form, arch, bytes } of entries) {
      const number = arch.slice('sm_'.length);
      if (form === 'cubin') yield* call(nvFatbinAddCubin, fatbin, bytes, number, null);
      else yield* call(nvFatbinAddPTX, fatbin, bytes, number, null, null);
    }
    return yield* call(nvFatbinGet, fatbin);
  } finally {
    nvFatbinDestroy(fatbin);
  }
}
