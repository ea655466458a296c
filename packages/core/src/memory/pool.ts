import {
  CUmemAllocationType,
  cuMemAllocFromPoolAsync,
  cuMemGetInfo,
  CUmemLocationType,
  CUmemPool_attribute,
  cuMemPoolCreate,
  cuMemPoolSetAttribute,
} from '@cuda-ts/bindings/driver';
import { hasCode, withAdvice } from '../common/errors.js';
import { perContext } from '../context/context.js';
import type { Queue } from '../context/queue.js';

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

/** Device memory, in stream order. The queue's context must be current. */
export function allocateFromPool(queue: Queue, byteLength: number): bigint {
  try {
    return cuMemAllocFromPoolAsync(byteLength, poolOf(queue.context), queue.handle);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_OUT_OF_MEMORY')) throw error;
    const { free, total } = cuMemGetInfo();
    throw withAdvice(
      error,
      `${byteLength} bytes were asked for, and ${free} of the device's ${total} are free. ` +
        'Release arrays with close() or `using`: the garbage collector does not see GPU memory.',
    );
  }
}
