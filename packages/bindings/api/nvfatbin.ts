import type { LibraryDescription } from './description.js';
import { array, fetchedBytes, input, optional } from './roles.js';

const adders = `
  nvFatbinAddCubin nvFatbinAddIndex nvFatbinAddLTOIR nvFatbinAddPTX nvFatbinAddReloc
  nvFatbinAddTileIR`;

export const nvfatbin: LibraryDescription = {
  name: 'nvfatbin',
  file: 'nvfatbin',
  headers: ['nvFatbin.h'],
  prefix: /^nvFatbin/,
  status: 'nvFatbinResult',
  explains: 'nvFatbinGetErrorString',
  reference: 'cuda/nvfatbin/index.html',
  blocks: { cpu: `${adders} nvFatbinGet` },
  regular: `
    nvFatbinSize nvFatbinVersion`,
  functions: {
    [adders]: {
      parameters: {
        code: { role: 'code', count: 'size' },
        identifier: optional,
        optionsCmdLine: optional,
      },
      keptBy: 'handle',
    },
    nvFatbinCreate: { parameters: { options: array('optionsCount') } },
    nvFatbinDestroy: { parameters: { handle_indirect: input }, releases: 'handle_indirect' },
    nvFatbinGet: { parameters: { buffer: fetchedBytes('nvFatbinSize') } },
  },
};
