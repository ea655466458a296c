import type { LibraryDescription } from './description.js';
import { array, fetchedBytes, fetchedText, input, optional } from './roles.js';

export const nvrtc: LibraryDescription = {
  name: 'nvrtc',
  file: 'nvrtc',
  headers: ['nvrtc.h'],
  prefix: /^nvrtc/,
  status: 'nvrtcResult',
  reference: 'cuda/nvrtc/index.html',
  isLarge: true,
  blocks: { cpu: 'nvrtcCompileProgram nvrtcVersion' },
  regular: `
    nvrtcGetCUBINSize nvrtcGetLTOIRSize nvrtcGetLoweredName nvrtcGetNVVMSize
    nvrtcGetNumSupportedArchs nvrtcGetOptiXIRSize nvrtcGetPCHHeapSize nvrtcGetPCHHeapSizeRequired
    nvrtcGetPTXSize nvrtcGetProgramLogSize nvrtcGetTileIRSize nvrtcVersion`,
  functions: {
    nvrtcCompileProgram: { parameters: { options: array('numOptions') } },
    nvrtcCreateProgram: {
      parameters: {
        name: optional,
        headers: array('numHeaders'),
        includeNames: array('numHeaders'),
      },
    },
    nvrtcDestroyProgram: { parameters: { prog: input }, releases: 'prog' },
    nvrtcGetCUBIN: { parameters: { cubin: fetchedBytes('nvrtcGetCUBINSize') } },
    nvrtcGetLTOIR: { parameters: { LTOIR: fetchedBytes('nvrtcGetLTOIRSize') } },
    nvrtcGetNVVM: { parameters: { nvvm: fetchedBytes('nvrtcGetNVVMSize') } },
    nvrtcGetOptiXIR: { parameters: { optixir: fetchedBytes('nvrtcGetOptiXIRSize') } },
    nvrtcGetPCHCreateStatus: { answersWithStatus: true },
    nvrtcGetPTX: { parameters: { ptx: fetchedText('nvrtcGetPTXSize') } },
    nvrtcGetProgramLog: { parameters: { log: fetchedText('nvrtcGetProgramLogSize') } },
    nvrtcGetSupportedArchs: {
      parameters: { supportedArchs: { role: 'list', sizedBy: 'nvrtcGetNumSupportedArchs' } },
    },
    nvrtcGetTileIR: { parameters: { TileIR: fetchedBytes('nvrtcGetTileIRSize') } },
    nvrtcSetFlowCallback: {
      parameters: { callback: { role: 'cancelFlag', userData: 'payload' } },
      keptBy: 'prog',
    },
  },
};
