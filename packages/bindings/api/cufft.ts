import { complex, type LibraryDescription } from './description.js';
import { address, array, attribute, optional, output, type Role } from './roles.js';

/** A plan for several GPUs writes a size for each, and a descriptor has room for 64. */
const workSize: Role = { role: 'out', room: 64 };

const planning = 'cufft(Xt)?(Estimate|GetSize|MakePlan|Plan)([123]d|Many|Many64)';

export const cufft: LibraryDescription = {
  name: 'cufft',
  file: 'cufft',
  devPackage: 'libcufft-dev',
  headers: ['cufft.h', 'cufftXt.h'],
  prefix: /^cufft/,
  only: /^(cufft(?!(JIT)?Callback)|CUFFT_)/,
  status: 'cufftResult',
  reference: 'cuda/cufft/index.html',
  // In CUDA 12's header, that function is an inline call of a versioned one.
  symbols: (name: string, major: number): string[] => [
    name === 'cufftXtSetJITCallback' && major === 12 ? `__${name}_12_7` : name,
  ],
  usesContext: true,
  isLarge: true,
  destroyers: { 'cufftCreate cufftPlan([123]d|Many)': 'cufftDestroy' },
  blocks: {
    cpu: `cufftCreate ${planning}`,
    gpu: 'cufftDestroy cufft(Xt)?Exec.* cufftXt(Free|Malloc|Memcpy)',
  },
  regular: `
    cufftCreate cufftGet(PlanPropertyInt64|Property|Version) cufftSetWorkArea cufftXtMemcpy`,
  rules: {
    [`${planning} cufftGetSize`]: {
      plan: output,
      n: array('rank'),
      'inembed onembed': array('rank', { optional: true }),
      'workSize workArea': workSize,
    },
    'cufft(Xt)?Exec.* cufftXtFree': { 'idata odata input output descriptor': address },
    // Each is an array with a pointer for each of the plan's GPUs.
    'cufftXtSet(Callback|JITCallback|WorkArea)': {
      'callback_routine caller_info workArea': address,
    },
  },
  functions: {
    cufftDestroy: { releases: 'plan' },
    cufftXtMalloc: { parameters: { descriptor: { role: 'out', of: 'void *' } } },
    cufftXtQueryPlan: {
      parameters: {
        queryStruct: attribute('out', 'queryType', {
          CUFFT_QUERY_1D_FACTORS: 'cufftXt1dFactors',
          CUFFT_QUERY_UNDEFINED: null,
        }),
      },
    },
    cufftXtSetGPUs: { parameters: { whichGPUs: array('nGPUs') } },
    cufftXtSetJITCallback: {
      parameters: {
        lto_callback_symbol_name: optional,
        lto_callback_fatbin: { role: 'code', count: 'lto_callback_fatbin_size' },
      },
      keptBy: 'plan',
    },
    cufftXtSetWorkAreaPolicy: { parameters: { workSize: optional } },
  },
  records: { 'cuComplex cuDoubleComplex': complex, 'cudaLibXtDesc cudaXtDesc': { opaque: true } },
};
