// What the math libraries do without a GPU, if the toolkit has them.
import { createRequire } from 'node:module';
import * as rand from '@cuda-ts/bindings/curand';
import * as sparse from '@cuda-ts/bindings/cusparse';
import { addressOf } from '@cuda-ts/bindings/support';
import { selectToolkit } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { releases } from '../../api/index.js';
import { installed } from '../../../../test/libraries.js';

const { major, version } = selectToolkit();
const lt = createRequire(import.meta.url)(`@cuda-ts/bindings/${major}/cublaslt`);

describe.runIf(installed('cublasLt') && releases[major] === version)('cuBLASLt', () => {
  // It refuses an attribute whose size is wrong.
  test.each<[string, string, number[]]>([
    ['MatmulDesc', 'Attributes_t', [68, 0]],
    ['MatmulPreference', 'Attributes_t', []],
    ['MatrixLayout', 'Attribute_t', [0, 4, 4, 4]],
    ['MatrixTransformDesc', 'Attributes_t', [0]],
    ...(major < 13 ? [] : [['EmulationDesc', 'Attributes_t', []]]),
  ])('takes back each attribute of a %s', (kind, enumeration, args) => {
    const member = (suffix) => lt[`cublasLt${kind}${suffix}`];
    const descriptor = member('Create')(...args);
    const keys = Object.values(member(enumeration));
    const read = () => keys.map((key) => member('GetAttribute')(descriptor, key));
    const values = read();
    keys.forEach((key, i) => member('SetAttribute')(descriptor, key, values[i]));
    expect(read()).toEqual(values);
    member('Destroy')(descriptor);
  });

  test("is asked for a descriptor's pointer mode", () => {
    const descriptor = lt.cublasLtMatmulDescCreate(68, 0);
    const { CUBLASLT_MATMUL_DESC_POINTER_MODE } = lt.cublasLtMatmulDescAttributes_t;
    lt.cublasLtMatmulDescSetAttribute(descriptor, CUBLASLT_MATMUL_DESC_POINTER_MODE, 1);
    const nulls = (length) => Array(length).fill(null);
    const args = [Float32Array.of(1), ...nulls(4), 16n, ...nulls(6), 0, null];
    expect(() => lt.cublasLtMatmul(null, descriptor, ...args)).toThrow(
      'alpha must be a device address',
    );
    lt.cublasLtMatmulDescDestroy(descriptor);
  });
});

test.runIf(installed('curand'))("cuRAND's host generator follows its seed", async () => {
  const draw = async (seed) => {
    const generator = await rand.curandCreateGeneratorHost.async(
      rand.curandRngType_t.CURAND_RNG_PSEUDO_PHILOX4_32_10,
    );
    rand.curandSetPseudoRandomGeneratorSeed(generator, seed);
    const values = new Float64Array(4096);
    rand.curandGenerateNormalDouble(generator, addressOf(values), values.length, 10, 0.5);
    rand.curandDestroyGenerator(generator);
    return values;
  };
  const values = await draw(1n);
  expect(values.reduce((sum, each) => sum + each) / values.length).toBeCloseTo(10, 1);
  expect(await draw(1n)).toEqual(values);
  expect(await draw(2n)).not.toEqual(values);
});

test.runIf(installed('cusparse'))("cuSPARSE's descriptors give back what they were given", () => {
  const matrix = sparse.cusparseCreateCsr(2, 3, 1, 16n, 32n, 48n, 2, 2, 0, 1);
  const { CUSPARSE_SPMAT_FILL_MODE } = sparse.cusparseSpMatAttribute_t;
  sparse.cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, 1);
  expect(sparse.cusparseSpMatGetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE)).toBe(1);
  expect(sparse.cusparseCsrGet(matrix)).toMatchObject({
    rows: 2n,
    cols: 3n,
    csrValues: 48n,
    valueType: 1,
  });
  sparse.cusparseDestroySpMat(matrix);
});
