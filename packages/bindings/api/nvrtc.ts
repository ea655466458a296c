import type { LibraryDescription } from './description.js';

export const nvrtc: LibraryDescription = {
  name: 'nvrtc',
  file: 'nvrtc',
  header: 'nvrtc.h',
  status: 'nvrtcResult',
  reference: 'https://docs.nvidia.com/cuda/nvrtc/',
  functions: {
    nvrtcAddNameExpression: {},
    nvrtcCompileProgram: {
      blocks: 'cpu',
      parameters: { options: { role: 'array', count: 'numOptions' } },
    },
    nvrtcCreateProgram: {
      parameters: {
        name: { role: 'optionalString' },
        headers: { role: 'array', count: 'numHeaders' },
        includeNames: { role: 'array', count: 'numHeaders' },
      },
    },
    nvrtcDestroyProgram: { parameters: { prog: { role: 'in' } } },
    nvrtcGetCUBIN: {
      parameters: { cubin: { role: 'fetchedBytes', sizedBy: 'nvrtcGetCUBINSize' } },
    },
    nvrtcGetCUBINSize: {},
    nvrtcGetLTOIR: {
      parameters: { LTOIR: { role: 'fetchedBytes', sizedBy: 'nvrtcGetLTOIRSize' } },
    },
    nvrtcGetLTOIRSize: {},
    nvrtcGetLoweredName: {},
    nvrtcGetPTX: { parameters: { ptx: { role: 'fetchedText', sizedBy: 'nvrtcGetPTXSize' } } },
    nvrtcGetPTXSize: {},
    nvrtcGetProgramLog: {
      parameters: { log: { role: 'fetchedText', sizedBy: 'nvrtcGetProgramLogSize' } },
    },
    nvrtcGetProgramLogSize: {},
    nvrtcVersion: {},
  },
};
