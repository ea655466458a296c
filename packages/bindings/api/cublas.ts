import { complex, type LibraryDescription } from './description.js';
import { address, always, array, input, optional, type PointerMode, scalar } from './roles.js';

const mode: PointerMode = {
  getter: 'cublasGetPointerMode',
  handle: 'handle',
  host: ['CUBLAS_POINTER_MODE_HOST'],
};

/** All but the functions that manage a handle or move memory. */
const routines = 'cublas(?!Create|Destroy|Get|Set|Logger|Xerbla|Xt).*';
const xtRoutines = 'cublasXt(?!Create|Destroy|Device|Get|Set|Max).*';

export const cublas: LibraryDescription = {
  name: 'cublas',
  file: 'cublas',
  devPackage: 'libcublas-dev',
  headers: ['cublas_v2.h', 'cublasXt.h'],
  typeHeaders: ['cublas_api.h'],
  prefix: /^cublas/,
  // The first is only in the header, and the second is deprecated only in the reference.
  leftOut: 'cublasMigrateComputeType cublasUint8gemmBias',
  status: 'cublasStatus_t',
  explains: 'cublasGetStatusString',
  reference: 'cuda/cublas/index.html',
  usesContext: true,
  isLarge: true,
  destroyers: { cublasCreate: 'cublasDestroy', cublasXtCreate: 'cublasXtDestroy' },
  blocks: {
    cpu: 'cublas(Xt)?Create cublasXtDeviceSelect',
    gpu: `${routines} ${xtRoutines} cublas(Xt)?Destroy cublas[GS]et(Matrix|Vector).*`,
  },
  regular: `
    cublas(Xt)?Create cublas[GS]et(Matrix|Vector)(Async)?(_64)? cublasSetWorkspace
    cublasGet(AtomicsMode|MathMode|PointerMode|Property|SmCountTarget|Stream|Version)
    cublasGetEmulation(SpecialValuesSupport|Strategy)
    cublasGetFixedPointEmulation(MantissaBitOffset|MantissaControl|MaxMantissaBitCount)
    cublasXt(GetBlockDim|GetPinningMemMode|MaxBoards|SetCpuRoutine)`,
  rules: {
    [routines]: {
      'A AP Aarray Ainv B Barray C Carray P TauArray devInfoArray devIpiv x xarray y yarray':
        address,
      'alpha beta': scalar(mode, { typedBy: 'computeType' }),
      'a b': scalar(mode, { typedBy: 'abType' }),
      'c s': scalar(mode, { typedBy: 'csType' }),
      'd1 d2 x1 y1': scalar(mode),
      param: scalar(mode, { length: 5 }),
      result: scalar(mode, { returned: true }),
      'transa_array transb_array m_array n_array k_array lda_array ldb_array ldc_array group_size':
        array('group_count'),
    },
    'cublas[SDCZ](getrf|getri|matinv)Batched': { info: address },
    'cublas[SDCZ](gels|geqrf|getrs)Batched': { info: always },
    'cublas[SD]gemmGroupedBatched(_64)?': { 'alpha_array beta_array': array('group_count') },
    // These are on the host, but the size of an element depends on the compute type.
    'cublasGemmGroupedBatchedEx(_64)?': { 'alpha_array beta_array': address },
    [xtRoutines]: { 'A AP B C': address, 'alpha beta': input },
  },
  functions: {
    cublasGetFixedPointEmulationMantissaBitCountPointer: {
      parameters: { mantissaBitCount: { role: 'out', of: 'void *' } },
    },
    cublasSetFixedPointEmulationMantissaBitCountPointer: {
      parameters: { mantissaBitCount: address },
    },
    // A logger has no user data, by which a JavaScript function could be found.
    cublasGetLoggerCallback: { parameters: { userCallback: { role: 'out', of: 'void *' } } },
    cublasSetLoggerCallback: { parameters: { userCallback: address } },
    cublasLoggerConfigure: { parameters: { logFileName: optional } },
    'cublasXtDeviceSelect cublasXtGetNumBoards': { parameters: { deviceId: array('nbDevices') } },
  },
  records: { 'cuComplex cuDoubleComplex': complex },
};
