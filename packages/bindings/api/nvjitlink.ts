import type { LibraryDescription } from './description.js';

export const nvjitlink: LibraryDescription = {
  name: 'nvjitlink',
  file: 'nvJitLink',
  header: 'nvJitLink.h',
  status: 'nvJitLinkResult',
  reference: 'https://docs.nvidia.com/cuda/nvjitlink/',
  // Early releases export only versioned names, and every minor keeps those of minor 0.
  symbols: (name: string, major: number): string[] => [name, `__${name}_${major}_0`],
  functions: {
    nvJitLinkAddData: {
      blocks: 'cpu',
      parameters: { data: { role: 'bytes', count: 'size' }, name: { role: 'keptString' } },
    },
    nvJitLinkComplete: { blocks: 'cpu' },
    nvJitLinkCreate: {
      parameters: {
        handle: { role: 'outEvenOnFailure' },
        options: { role: 'array', count: 'numOptions' },
      },
    },
    nvJitLinkDestroy: { parameters: { handle: { role: 'in' } } },
    nvJitLinkGetErrorLog: {
      parameters: { log: { role: 'fetchedText', sizedBy: 'nvJitLinkGetErrorLogSize' } },
    },
    nvJitLinkGetErrorLogSize: {},
    nvJitLinkGetInfoLog: {
      parameters: { log: { role: 'fetchedText', sizedBy: 'nvJitLinkGetInfoLogSize' } },
    },
    nvJitLinkGetInfoLogSize: {},
    nvJitLinkGetLinkedCubin: {
      parameters: { cubin: { role: 'fetchedBytes', sizedBy: 'nvJitLinkGetLinkedCubinSize' } },
    },
    nvJitLinkGetLinkedCubinSize: {},
    nvJitLinkGetLinkedPtx: {
      parameters: { ptx: { role: 'fetchedText', sizedBy: 'nvJitLinkGetLinkedPtxSize' } },
    },
    nvJitLinkGetLinkedPtxSize: {},
    nvJitLinkVersion: {},
  },
};
