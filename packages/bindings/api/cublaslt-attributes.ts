import { named, type TypeTable } from './roles.js';

export const layoutAttributes: TypeTable = {
  ...named('CUBLASLT_MATRIX_LAYOUT_', {
    TYPE: 'cudaDataType',
    ORDER: 'cublasLtOrder_t',
    ROWS: 'uint64_t',
    COLS: 'uint64_t',
    LD: 'int64_t',
    BATCH_COUNT: 'int',
    STRIDED_BATCH_OFFSET: 'int64_t',
    PLANE_OFFSET: 'int64_t',
    BATCH_MODE: 'cublasLtBatchMode_t',
  }),
  ...named('CUBLASLT_GROUPED_MATRIX_LAYOUT_', {
    ROWS_ARRAY: 'void *',
    COLS_ARRAY: 'void *',
    LD_ARRAY: 'void *',
    ROWS_COLS_ARRAY_INTEGER_WIDTH: 'cublasLtIntegerWidth_t',
    LD_ARRAY_INTEGER_WIDTH: 'cublasLtIntegerWidth_t',
  }),
};

export const matmulAttributes: TypeTable = named('CUBLASLT_MATMUL_DESC_', {
  COMPUTE_TYPE: 'cublasComputeType_t',
  SCALE_TYPE: 'cudaDataType',
  POINTER_MODE: 'cublasLtPointerMode_t',
  TRANSA: 'cublasOperation_t',
  TRANSB: 'cublasOperation_t',
  TRANSC: 'cublasOperation_t',
  FILL_MODE: 'cublasFillMode_t',
  EPILOGUE: 'cublasLtEpilogue_t',
  BIAS_POINTER: 'void *',
  BIAS_BATCH_STRIDE: 'int64_t',
  // These two are a cudaDataType, or -1 for the default.
  BIAS_DATA_TYPE: 'int',
  EPILOGUE_AUX_DATA_TYPE: 'int',
  EPILOGUE_AUX_POINTER: 'void *',
  EPILOGUE_AUX_LD: 'int64_t',
  EPILOGUE_AUX_BATCH_STRIDE: 'int64_t',
  EPILOGUE_AUX_SCALE_POINTER: 'void *',
  EPILOGUE_AUX_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  EPILOGUE_AUX_AMAX_POINTER: 'void *',
  ALPHA_VECTOR_BATCH_STRIDE: 'int64_t',
  ALPHA_BATCH_STRIDE: 'int64_t',
  BETA_BATCH_STRIDE: 'int64_t',
  SM_COUNT_TARGET: 'int',
  A_SCALE_POINTER: 'void *',
  B_SCALE_POINTER: 'void *',
  C_SCALE_POINTER: 'void *',
  D_SCALE_POINTER: 'void *',
  D_OUT_SCALE_POINTER: 'void *',
  A_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  B_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  C_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  D_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  D_OUT_SCALE_MODE: 'cublasLtMatmulMatrixScale_t',
  AMAX_D_POINTER: 'void *',
  FAST_ACCUM: 'signed char',
  EMULATION_DESCRIPTOR: 'cublasLtEmulationDesc_t',
  ATOMIC_SYNC_NUM_CHUNKS_D_ROWS: 'int',
  ATOMIC_SYNC_NUM_CHUNKS_D_COLS: 'int',
  ATOMIC_SYNC_IN_COUNTERS_POINTER: 'void *',
  ATOMIC_SYNC_OUT_COUNTERS_POINTER: 'void *',
});

export const transformAttributes: TypeTable = named('CUBLASLT_MATRIX_TRANSFORM_DESC_', {
  SCALE_TYPE: 'cudaDataType',
  POINTER_MODE: 'cublasLtPointerMode_t',
  TRANSA: 'cublasOperation_t',
  TRANSB: 'cublasOperation_t',
});

export const emulationAttributes: TypeTable = named('CUBLASLT_EMULATION_DESC_', {
  STRATEGY: 'int',
  SPECIAL_VALUES_SUPPORT: 'int',
  FIXEDPOINT_MANTISSA_CONTROL: 'int',
  FIXEDPOINT_MAX_MANTISSA_BIT_COUNT: 'int',
  FIXEDPOINT_MANTISSA_BIT_OFFSET: 'int',
  FIXEDPOINT_MANTISSA_BIT_COUNT_POINTER: 'void *',
});

export const preferenceAttributes: TypeTable = named('CUBLASLT_MATMUL_PREF_', {
  SEARCH_MODE: 'cublasLtMatmulSearch_t',
  MAX_WORKSPACE_BYTES: 'size_t',
  REDUCTION_SCHEME_MASK: 'unsigned int',
  MIN_ALIGNMENT_A_BYTES: 'unsigned int',
  MIN_ALIGNMENT_B_BYTES: 'unsigned int',
  MIN_ALIGNMENT_C_BYTES: 'unsigned int',
  MIN_ALIGNMENT_D_BYTES: 'unsigned int',
  MAX_WAVES_COUNT: 'float',
  IMPL_MASK: 'uint64_t',
  // The header says 32 bits, but the library insists on 64.
  GROUPED_AVERAGE_REDUCTION_DIM: 'size_t',
  GROUPED_DESC_D_AVERAGE_ROWS: 'size_t',
  GROUPED_DESC_D_AVERAGE_COLS: 'size_t',
});

export const capabilityAttributes: TypeTable = named('CUBLASLT_ALGO_CAP_', {
  SPLITK_SUPPORT: 'int',
  REDUCTION_SCHEME_MASK: 'unsigned int',
  CTA_SWIZZLING_SUPPORT: 'unsigned int',
  STRIDED_BATCH_SUPPORT: 'int',
  OUT_OF_PLACE_RESULT_SUPPORT: 'int',
  UPLO_SUPPORT: 'int',
  // Arrays, whose length only the library knows.
  TILE_IDS: null,
  STAGES_IDS: null,
  CUSTOM_OPTION_MAX: 'int',
  CUSTOM_MEMORY_ORDER: 'int',
  POINTER_MODE_MASK: 'unsigned int',
  EPILOGUE_MASK: 'unsigned int',
  LD_NEGATIVE: 'int',
  NUMERICAL_IMPL_FLAGS: 'uint64_t',
  MIN_ALIGNMENT_A_BYTES: 'unsigned int',
  MIN_ALIGNMENT_B_BYTES: 'unsigned int',
  MIN_ALIGNMENT_C_BYTES: 'unsigned int',
  MIN_ALIGNMENT_D_BYTES: 'unsigned int',
  ATOMIC_SYNC: 'int',
  POINTER_ARRAY_BATCH_SUPPORT: 'int',
  POINTER_ARRAY_GROUPED_SUPPORT: 'int',
  FLOATING_POINT_EMULATION_SUPPORT: 'int',
});

export const configAttributes: TypeTable = named('CUBLASLT_ALGO_CONFIG_', {
  ID: 'int',
  TILE_ID: 'cublasLtMatmulTile_t',
  SPLITK_NUM: 'int',
  REDUCTION_SCHEME: 'cublasLtReductionScheme_t',
  CTA_SWIZZLING: 'unsigned int',
  CUSTOM_OPTION: 'unsigned int',
  STAGES_ID: 'cublasLtMatmulStages_t',
  INNER_SHAPE_ID: 'unsigned short',
  CLUSTER_SHAPE_ID: 'unsigned short',
});
