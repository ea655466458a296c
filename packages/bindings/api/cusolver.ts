import { complex, type LibraryDescription } from './description.js';
import { address, array, ignored, list, neverNull, output, scalar } from './roles.js';

/** LAPACK's routines: for one type, for two precisions, or with the types as arguments. */
const routine =
  'cusolverDn(?!Create|Destroy|Set|X(gesvdj|syevj)[GS]et)([SDCZ][SDCZHBXKEY]?|(IRS)?X)[a-z]\\w*';
const sizes = `${routine}_bufferSize`;
const solvers = `${routine}(?<!_bufferSize)`;

export const cusolver: LibraryDescription = {
  name: 'cusolver',
  file: 'cusolver',
  devPackage: 'libcusolver-dev',
  headers: ['cusolverDn.h'],
  typeHeaders: ['cusolver_common.h'],
  prefix: /^cusolver/,
  // The library does not export them.
  leftOut: 'cusolverDnLogger.*',
  omitsDeprecated: true,
  status: 'cusolverStatus_t',
  reference: 'cuda/cusolver/index.html',
  usesContext: true,
  isLarge: true,
  neverNull: `
    cusolverDnHandle_t cusolverDnIRSInfos_t cusolverDnIRSParams_t gesvdjInfo_t syevjInfo_t`,
  destroyers: {
    cusolverDnCreate: 'cusolverDnDestroy',
    cusolverDnCreateGesvdjInfo: 'cusolverDnDestroyGesvdjInfo',
    cusolverDnCreateParams: 'cusolverDnDestroyParams',
    cusolverDnCreateSyevjInfo: 'cusolverDnDestroySyevjInfo',
    cusolverDnIRSInfosCreate: 'cusolverDnIRSInfosDestroy',
    cusolverDnIRSParamsCreate: 'cusolverDnIRSParamsDestroy',
  },
  blocks: {
    cpu: 'cusolverDnCreate',
    gpu: `${routine} cusolverDnDestroy cusolverDnX(gesvdj|syevj)Get(Residual|Sweeps)`,
  },
  regular: `
    cusolverDnCreate(GesvdjInfo|Params|SyevjInfo)? cusolverGet(Property|Version)
    cusolverDnGet(DeterministicMode|MathMode|Stream)
    cusolverDnGetEmulation(SpecialValuesSupport|Strategy)
    cusolverDnGetFixedPointEmulation(MantissaBitOffset|MantissaControl|MaxMantissaBitCount)
    cusolverDnIRS(Infos|Params)(Create|GetMaxIters)
    cusolverDnIRSInfosGet(Niters|OuterNiters|ResidualHistory)
    cusolverDnX(gesvdj|syevj)Get(Residual|Sweeps)`,
  rules: {
    [routine]: {
      [`A Aarray B C D E S T U V VL VR VT W Srand Urand Vrand d e tau TAU TAUP TAUQ
        dA dB dX d_A d_B d_S d_U d_V d_W devIpiv dipiv ipiv
        Work Workspace bufferOnDevice dWorkspace d_work rwork work
        d_info devInfo info infoArray`]: address,
      'vl vu': scalar(undefined, { typedBy: 'dataTypeW' }),
    },
    [sizes]: {
      'Lwork lwork lwork_bytes workspaceInBytesOnDevice workspaceInBytesOnHost': output,
      'meig h_meig': ignored,
    },
    [solvers]: {
      bufferOnHost: array('workspaceInBytesOnHost'),
      'h_err_sigma iter meig meig64 niters': output,
      h_R_nrmF: list('batchSize', { reserve: 'given' }),
    },
  },
  functions: { cusolverDnSetAdvOptions: { parameters: { params: neverNull } } },
  records: { 'cuComplex cuDoubleComplex': complex },
};
