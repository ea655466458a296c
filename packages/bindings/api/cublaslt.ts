import {
  capabilityAttributes,
  configAttributes,
  emulationAttributes,
  layoutAttributes,
  matmulAttributes,
  preferenceAttributes,
  transformAttributes,
} from './cublaslt-attributes.js';
import type { FunctionDescription, LibraryDescription } from './description.js';
import {
  address,
  attribute,
  ignored,
  inOut,
  list,
  optional,
  type PointerMode,
  type Role,
  scalar,
  type TypeTable,
} from './roles.js';

const matmulMode: PointerMode = {
  getter: 'cublasLtMatmulDescGetAttribute',
  handle: 'computeDesc',
  attribute: 'CUBLASLT_MATMUL_DESC_POINTER_MODE',
  typeAttribute: 'CUBLASLT_MATMUL_DESC_SCALE_TYPE',
  host: ['CUBLASLT_POINTER_MODE_HOST'],
};

const betaOnHost = [
  ...matmulMode.host,
  'CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST',
  // It is not read at all.
  'CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO',
];

const transformScalar = scalar({
  getter: 'cublasLtMatrixTransformDescGetAttribute',
  handle: 'transformDesc',
  attribute: 'CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE',
  typeAttribute: 'CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE',
  host: matmulMode.host,
});

const getter = (types: TypeTable): FunctionDescription => ({
  parameters: { buf: attribute('out', 'attr', types, 'sizeInBytes'), sizeWritten: ignored },
});

const setting = (types: TypeTable): Role => attribute('in', 'attr', types, 'sizeInBytes');

const accessors = (descriptor: string, types: TypeTable): Record<string, FunctionDescription> => ({
  [`${descriptor}GetAttribute`]: getter(types),
  [`${descriptor}SetAttribute`]: { parameters: { buf: setting(types) } },
});

const found = list('returnAlgoCount', { capacity: 'requestedAlgoCount', reserve: 'given' });

export const cublaslt: LibraryDescription = {
  name: 'cublaslt',
  file: 'cublasLt',
  devPackage: 'libcublas-dev',
  headers: ['cublasLt.h'],
  typeHeaders: ['cublas_api.h'],
  prefix: /^cublasLt/,
  // An `Init` is a `Create` in the caller's memory. The library does not export the last.
  leftOut: `
    cublasLt.*(Desc|Layout|Preference)Init(_internal)? cublasLtLoggerSetFile
    cublasLtDisableCpuInstructionsSetMask`,
  only: /^(cublasLt(?!.*Opaque)|CUBLASLT_|cublas(FillMode|Operation)_t)/,
  status: 'cublasStatus_t',
  explains: 'cublasLtGetStatusString',
  reference: 'cuda/cublas/index.html',
  usesContext: true,
  isLarge: true,
  neverNull: 'cublasLtMatmulDesc_t',
  destroyers: {
    cublasLtCreate: 'cublasLtDestroy',
    cublasLtEmulationDescCreate: 'cublasLtEmulationDescDestroy',
    cublasLtMatmulDescCreate: 'cublasLtMatmulDescDestroy',
    cublasLtMatmulPreferenceCreate: 'cublasLtMatmulPreferenceDestroy',
    'cublasLt(Grouped)?MatrixLayoutCreate': 'cublasLtMatrixLayoutDestroy',
    cublasLtMatrixTransformDescCreate: 'cublasLtMatrixTransformDescDestroy',
  },
  blocks: {
    cpu: 'cublasLtCreate cublasLtMatmulAlgo(Check|GetHeuristic|GetIds|Init)',
    gpu: 'cublasLtDestroy cublasLtMatmul cublasLtMatrixTransform',
  },
  regular: `
    cublasLtCreate cublasLt(Emulation|Matmul|MatrixTransform)DescCreate cublasLtGetProperty
    cublasLt(Grouped)?MatrixLayoutCreate cublasLtHeuristicsCacheGetCapacity
    cublasLtMatmulAlgo(Check|Init) cublasLtMatmulPreferenceCreate`,
  functions: {
    ...accessors('cublasLtEmulationDesc', emulationAttributes),
    ...accessors('cublasLtMatmulDesc', matmulAttributes),
    ...accessors('cublasLtMatmulPreference', preferenceAttributes),
    ...accessors('cublasLtMatrixLayout', layoutAttributes),
    ...accessors('cublasLtMatrixTransformDesc', transformAttributes),
    cublasLtLoggerSetCallback: { parameters: { callback: address } },
    cublasLtMatmul: {
      parameters: {
        alpha: scalar(matmulMode),
        beta: scalar({ ...matmulMode, host: betaOnHost }),
        algo: optional,
      },
    },
    cublasLtMatmulAlgoCapGetAttribute: getter(capabilityAttributes),
    cublasLtMatmulAlgoConfigGetAttribute: getter(configAttributes),
    cublasLtMatmulAlgoConfigSetAttribute: {
      parameters: { algo: inOut, buf: setting(configAttributes) },
    },
    cublasLtMatmulAlgoGetHeuristic: { parameters: { heuristicResultsArray: found } },
    cublasLtMatmulAlgoGetIds: { parameters: { algoIdsArray: found } },
    cublasLtMatrixTransform: { parameters: { alpha: transformScalar, beta: transformScalar } },
  },
  records: { cublasLtMatmulAlgo_t: { opaque: true } },
};
