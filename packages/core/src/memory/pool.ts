import { CudaError } from '@cuda-ts/bindings';
import {
  cuCtxGetDevice,
  cuDeviceGetDefaultMemPool,
  cuMemAllocFromPoolAsync,
  cuMemGetInfo,
  CUmemPool_attribute,
  cuMemPoolSetAttribute,
  cuMemPoolTrimTo,
  CUresult,
} from '@cuda-ts/bindings/driver';
import { hasCode, withAdvice } from '../common/errors.js';
import { perContext } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import { reclaimOn } from './freeing.js';

const outOfMemory = 'CUDA_ERROR_OUT_OF_MEMORY';

// The device's default pool, so that what one worker frees is there for the others.
const poolOf = perContext(() => {
  const pool = cuDeviceGetDefaultMemPool(cuCtxGetDevice());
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
export function allocateFromPool(queue: Queue, byteLength: number): bigint {
  const { context, handle } = queue;
  // The pool would take all the memory there is, from other processes too, before it gave up.
  if (byteLength > context.gpu.properties.totalMemory) {
    const failure = { library: 'driver', call: 'cuMemAllocFromPoolAsync', code: outOfMemory };
    throw explainShortage(new CudaError({ ...failure, status: CUresult[outOfMemory] }), byteLength);
  }
  try {
    return cuMemAllocFromPoolAsync(byteLength, poolOf(context), handle);
  } catch (error) {
    if (!hasCode(error, outOfMemory)) throw error;
    if (reclaimOn(queue)) return allocateFromPool(queue, byteLength);
    // It keeps what it took on the way to failing.
    cuMemPoolTrimTo(poolOf(context), 0);
    throw explainShortage(error, byteLength);
  }
}
