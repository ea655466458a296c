import { complex, type LibraryDescription } from './description.js';
import {
  address,
  attribute,
  host,
  inOut,
  neverNull,
  output,
  type PointerMode,
  scalar,
  type TypeTable,
} from './roles.js';

const mode: PointerMode = {
  getter: 'cusparseGetPointerMode',
  handle: 'handle',
  host: ['CUSPARSE_POINTER_MODE_HOST'],
};

const matrixAttributes: TypeTable = {
  CUSPARSE_SPMAT_FILL_MODE: 'cusparseFillMode_t',
  CUSPARSE_SPMAT_DIAG_TYPE: 'cusparseDiagType_t',
};

/** The routines that take arrays, and those that take descriptors. */
const routines = `
  cusparse[SDCZX](bsrmv|coo2csr|coosort|cscsort|csr2|csrgeam2|csrsort|gebsr2|gpsv|gtsv|nnz).*
  cusparseCsr2cscEx2(_bufferSize)?
  cusparse(DenseToSparse|Gather|SDDMM|Scatter|SpGEMM|SpMM|SpMV|SpSM|SpSV|SparseToDense)(?!.*Descr).*`;

export const cusparse: LibraryDescription = {
  name: 'cusparse',
  file: 'cusparse',
  devPackage: 'libcusparse-dev',
  headers: ['cusparse.h'],
  prefix: /^cusparse/,
  // The library exports only the last.
  leftOut: `
    cusparse[SDCZ](csr2gebsr|gebsr2gebsc)_bufferSizeExt cusparseXgebsr2csr cusparseLoggerSetFile`,
  omitsDeprecated: true,
  only: /^CUSPARSE_/,
  status: 'cusparseStatus_t',
  explains: 'cusparseGetErrorString',
  reference: 'cuda/cusparse/index.html',
  usesContext: true,
  isLarge: true,
  neverNull: 'cusparseHandle_t cusparseSpMMOpPlan_t',
  destroyers: {
    cusparseCreate: 'cusparseDestroy',
    'cusparseCreate(Const)?(BlockedEll|Bsr|Coo|Csc|Csr|SlicedEll)': 'cusparseDestroySpMat',
    'cusparseCreate(Const)?DnMat': 'cusparseDestroyDnMat',
    'cusparseCreate(Const)?DnVec': 'cusparseDestroyDnVec',
    'cusparseCreate(Const)?SpVec': 'cusparseDestroySpVec',
    cusparseCreateMatDescr: 'cusparseDestroyMatDescr',
    cusparseSpGEMM_createDescr: 'cusparseSpGEMM_destroyDescr',
    cusparseSpMMOp_createPlan: 'cusparseSpMMOp_destroyPlan',
    cusparseSpSM_createDescr: 'cusparseSpSM_destroyDescr',
    cusparseSpSV_createDescr: 'cusparseSpSV_destroyDescr',
  },
  blocks: { cpu: 'cusparseCreate', gpu: `${routines} cusparseDestroy` },
  regular: `
    cusparseCreate cusparseCreateMatDescr cusparseGet(PointerMode|Property|Stream|Version)
    cusparseCreate(Const)?(BlockedEll|Bsr|Coo|Csc|Csr|DnMat|DnVec|SlicedEll|SpVec)
    cusparse(Const)?(BlockedEll|Coo|Csc|Csr|DnMat|DnVec|SpVec)Get
    cusparse(Const)?(DnMat|SpMat|SpVec)GetValues cusparse(Dn|Sp)(Mat|Vec)SetValues
    cusparse(Coo|Csc|Csr)SetPointers cusparse(Dn|Sp)MatGetStridedBatch
    cusparseSpMatGet(Format|Size) cusparseSp(Mat|Vec)GetIndexBase
    cusparseSp(GEMM|SM|SV)_createDescr cusparseSpGEMM_getNumProducts`,
  rules: {
    [routines]: {
      [`A B P d dl ds du dw x y newValues nnzPerRowCol
        bscColPtr bscRowInd bscVal bsrSortedColInd bsrSortedColIndA bsrSortedColIndC
        bsrSortedRowPtr bsrSortedRowPtrA bsrSortedRowPtrC bsrSortedVal bsrSortedValA bsrSortedValC
        cooColsA cooRowInd cooRowsA cscColPtr cscColPtrA cscRowInd cscRowIndA cscVal
        csrColInd csrColIndA csrRowPtr csrRowPtrA csrVal
        csrSortedColIndA csrSortedColIndB csrSortedColIndC csrSortedValA csrSortedValB csrSortedValC
        csrSortedRowPtr csrSortedRowPtrA csrSortedRowPtrB csrSortedRowPtrC
        buffer externalBuffer externalBuffer1 externalBuffer2 externalBuffer3 externalBuffer4
        externalBuffer5 pBuffer workspace`]: address,
      'alpha beta': scalar(mode, { typedBy: 'computeType' }),
      nnzTotalDevHostPtr: scalar(mode, { returned: true }),
      'bufferSize bufferSizeInBytes pBufferSizeInBytes': output,
      // A call without the buffer reports its size, and one with it is told the size.
      'bufferSize1 bufferSize2 bufferSize3 bufferSize4 bufferSize5': inOut,
    },
  },
  functions: {
    'cusparse(Const)?DnVecGetValues': { parameters: { dnVecDescr: neverNull } },
    cusparseLoggerSetCallback: { parameters: { callback: address } },
    cusparseSpGEMM_estimateMemory: {
      parameters: { bufferSize2: { role: 'inOut', optional: true } },
    },
    cusparseSpMMOp_createPlan: {
      parameters: {
        addOperationLtoirBuffer: host('addOperationBufferSize'),
        addOperationNvvmBuffer: host('addOperationBufferSize'),
        mulOperationLtoirBuffer: host('mulOperationBufferSize'),
        mulOperationNvvmBuffer: host('mulOperationBufferSize'),
        epilogueLtoirBuffer: host('epilogueBufferSize'),
        epilogueNvvmBuffer: host('epilogueBufferSize'),
      },
    },
    cusparseSpMatGetAttribute: {
      parameters: { data: attribute('out', 'attribute', matrixAttributes, 'dataSize') },
    },
    cusparseSpMatSetAttribute: {
      parameters: { data: attribute('in', 'attribute', matrixAttributes, 'dataSize') },
    },
  },
  records: { 'cuComplex cuDoubleComplex': complex },
};
