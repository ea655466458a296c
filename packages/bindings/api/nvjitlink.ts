import type { LibraryDescription } from './description.js';
import { always, array, fetchedBytes, fetchedText, input } from './roles.js';

export const nvjitlink: LibraryDescription = {
  name: 'nvjitlink',
  file: 'nvJitLink',
  headers: ['nvJitLink.h'],
  prefix: /^nvJitLink/,
  status: 'nvJitLinkResult',
  reference: 'cuda/nvjitlink/index.html',
  // Early releases export only versioned names, and every minor keeps those of minor 0.
  symbols: (name: string, major: number): string[] => [name, `__${name}_${major}_0`],
  threadBound: 'nvJitLinkHandle',
  blocks: { cpu: 'nvJitLinkAddData nvJitLinkAddFile nvJitLinkComplete' },
  regular: `
    nvJitLinkGetErrorLogSize nvJitLinkGetInfoLogSize nvJitLinkGetLinkedCubinSize
    nvJitLinkGetLinkedPtxSize nvJitLinkVersion`,
  functions: {
    nvJitLinkAddData: {
      // The name is not optional: without one, an archive crashes the library.
      parameters: { data: { role: 'code', count: 'size' } },
      keptBy: 'handle',
    },
    nvJitLinkAddFile: { keptBy: 'handle' },
    nvJitLinkCreate: {
      parameters: { handle: always, options: array('numOptions') },
      keptBy: 'handle',
    },
    nvJitLinkDestroy: { parameters: { handle: input }, releases: 'handle' },
    nvJitLinkGetErrorLog: { parameters: { log: fetchedText('nvJitLinkGetErrorLogSize') } },
    nvJitLinkGetInfoLog: { parameters: { log: fetchedText('nvJitLinkGetInfoLogSize') } },
    nvJitLinkGetLinkedCubin: { parameters: { cubin: fetchedBytes('nvJitLinkGetLinkedCubinSize') } },
    nvJitLinkGetLinkedPtx: { parameters: { ptx: fetchedText('nvJitLinkGetLinkedPtxSize') } },
  },
};
