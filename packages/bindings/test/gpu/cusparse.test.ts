import * as sparse from '@cuda-ts/bindings/cusparse';
import { expect, test } from 'vitest';
import {
  describeLibrary,
  download,
  expectFloats,
  floats,
  untilTestEnds,
  upload,
  zeros,
} from './math.js';

const { CUDA_R_32F: F32 } = sparse.cudaDataType;
const { CUSPARSE_INDEX_32I: I32 } = sparse.cusparseIndexType_t;
const ints = (...values) => upload(Int32Array.from(values));
const create = async () =>
  untilTestEnds(await sparse.cusparseCreate.async(), sparse.cusparseDestroy);
const vector = (length, values) =>
  untilTestEnds(sparse.cusparseCreateDnVec(length, values, F32), sparse.cusparseDestroyDnVec);

describeLibrary('cusparse', () => {
  test('multiplies a vector, with scalars from the host and from the device', async () => {
    const handle = await create();
    // [[1, 0, 2], [0, 3, 0]]
    const offsets = zeros(12);
    await sparse.cusparseXcoo2csr.async(handle, ints(0, 0, 1), 3, 2, offsets, 0);
    expect(download(offsets, new Int32Array(3))).toEqual([0, 2, 3]);
    const matrix = untilTestEnds(
      sparse.cusparseCreateConstCsr(
        2,
        3,
        3,
        offsets,
        ints(0, 2, 1),
        floats(1, 2, 3),
        I32,
        I32,
        0,
        F32,
      ),
      sparse.cusparseDestroySpMat,
    );
    const result = floats(1, 1);
    const [x, y] = [vector(3, floats(1, 10, 100)), vector(2, result)];
    const args = (alpha, beta) => [handle, 0, alpha, matrix, x, beta, y, F32, 0];
    const onHost = args(Float32Array.of(2), Float32Array.of(1));
    const buffer = zeros(await sparse.cusparseSpMV_bufferSize.async(...onHost));
    await sparse.cusparseSpMV.async(...onHost, buffer);
    expectFloats(result, [403, 61]);

    sparse.cusparseSetPointerMode(
      handle,
      sparse.cusparsePointerMode_t.CUSPARSE_POINTER_MODE_DEVICE,
    );
    expect(() => sparse.cusparseSpMV(...onHost, buffer)).toThrow('alpha must be a device address');
    sparse.cusparseSpMV(...args(floats(1), floats(0)), buffer);
    expectFloats(result, [201, 30]);
  });

  test('returns a count that may be on the host', async () => {
    const handle = await create();
    const general = untilTestEnds(sparse.cusparseCreateMatDescr(), sparse.cusparseDestroyMatDescr);
    const { CUSPARSE_DIRECTION_ROW } = sparse.cusparseDirection_t;
    const [dense, perRow] = [floats(1, 0, 2, 3), zeros(8)];
    expect(
      sparse.cusparseSnnz(handle, CUSPARSE_DIRECTION_ROW, 2, 2, general, dense, 2, perRow, null),
    ).toBe(3);
    expect(download(perRow, new Int32Array(2))).toEqual([2, 1]);
  });
});
