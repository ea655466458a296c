import type { LibraryDescription } from './description.js';
import { array, fetchedBytes, fetchedText, input, optional } from './roles.js';

export const nvvm: LibraryDescription = {
  name: 'nvvm',
  file: 'nvvm',
  headers: ['nvvm.h'],
  prefix: /^nvvm/,
  status: 'nvvmResult',
  reference: 'cuda/libnvvm-api/index.html',
  blocks: { cpu: 'nvvmCompileProgram nvvmVerifyProgram' },
  regular: `
    nvvmCreateProgram nvvmGetCompiledResultSize nvvmGetProgramLogSize nvvmIRVersion
    nvvmLLVMVersion nvvmVersion`,
  functions: {
    'nvvmAddModuleToProgram nvvmLazyAddModuleToProgram': {
      parameters: { buffer: { role: 'code', count: 'size' }, name: optional },
      keptBy: 'prog',
    },
    'nvvmCompileProgram nvvmVerifyProgram': { parameters: { options: array('numOptions') } },
    nvvmDestroyProgram: { parameters: { prog: input }, releases: 'prog' },
    // Bytes, since the result is LTO-IR under -gen-lto.
    nvvmGetCompiledResult: { parameters: { buffer: fetchedBytes('nvvmGetCompiledResultSize') } },
    nvvmGetProgramLog: { parameters: { buffer: fetchedText('nvvmGetProgramLogSize') } },
  },
};
