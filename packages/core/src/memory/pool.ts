import { CudaError } from '@cuda-ts/bindings';
import {
  CUmemAllocationType,
  cuMemAllocFromPoolAsync,
  cuMemGetInfo,
  CUmemLocationType,
  CUmemPool_attribute,
  cuMemPoolCreate,
  cuMemPoolSetAttribute,
  cuMemPoolTrimTo,
  CUresult,
} from '@cuda-ts/bindings/driver';
import { hasCode, withAdvice } from '../common/errors.js';
import { perContext } from '../context/context.js';
import type { Queue } from '../context/queue.js';

const outOfMemory = 'CUDA_ERROR_OUT_OF_MEMORY';

// Our own pool, because the settings of the default one belong to the whole process.
const poolOf = perContext(({ gpu }) => {
  const pool = cuMemPoolCreate({
    allocType: CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED,
    location: { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, id: gpu.ordinal },
  });
  // It would otherwise give its memory back at every wait, and then map it again.
  cuMemPoolSetAttribute(
    pool,
    CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
    2n ** 64n - 1n,
  );
  return pool;
});

function explainShortage(error: Error, byteLength: number): Error {
  const { free, total } = cuMemGetInfo();
  return withAdvice(
    error,
    `${byteLength} bytes were asked for, and ${free} of the device's ${total} are free. ` +
      'Release arrays with close() or `using`: the garbage collector does not see GPU memory.',
  );
}

/** Device memory, in stream order. The queue's context must be current. */
export function allocateFromPool({ context, handle }: Queue, byteLength: number): bigint {
  // The pool would take all the memory there is, from other processes too, before it gave up.
  if (byteLength > context.gpu.properties.totalMemory) {
    const failure = { library: 'driver', call: 'cuMemAllocFromPoolAsync', code: outOfMemory };
    throw explainShortage(new CudaError({ ...failure, status: CUresult[outOfMemory] }), byteLength);
  }
  try {
    return cuMemAllocFromPoolAsync(byteLength, poolOf(context), handle);
  } catch (error) {
    if (!hasCode(error, outOfMemory)) throw error;
    // It keeps what it took on the way to failing.
    cuMemPoolTrimTo(poolOf(context), 0);
    throw explainShortage(error, byteLength);
  }
}
