// Checked by `npm run typecheck`, and never run.
import * as cu12 from '@cuda-ts/bindings/12/driver';
import { CallThread, owned } from '@cuda-ts/bindings';
import * as cublas from '@cuda-ts/bindings/cublas';
import * as cufft from '@cuda-ts/bindings/cufft';
import * as cufile from '@cuda-ts/bindings/cufile';
import * as cu from '@cuda-ts/bindings/driver';
import * as nccl from '@cuda-ts/bindings/nccl';
import * as nvml from '@cuda-ts/bindings/nvml';
import * as runtime from '@cuda-ts/bindings/runtime';
import { expectTypeOf } from 'vitest';

const stream = cu.cuStreamCreate(0);
const pool = cu.cuDeviceGetDefaultMemPool(0);
const graph = cu.cuGraphCreate(0);
const { CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC } =
  cu.CUmemPool_attribute;
const { CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_RANGE_SIZE } = cu.CUpointer_attribute;

// One C type is one type here, whichever library or major it came from.
runtime.cudaStreamSynchronize(stream);
cu12.cuStreamSynchronize(runtime.cudaStreamCreate());
cufile.cuFileStreamRegister(stream, 0);
// @ts-expect-error A pool is no stream.
cu.cuStreamSynchronize(pool);

expectTypeOf(
  cu.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD),
).toEqualTypeOf<bigint>();
expectTypeOf(
  cu.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC),
).toEqualTypeOf<number>();
expectTypeOf(
  cu.cuPointerGetAttributes([CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_RANGE_SIZE], 0n),
).toEqualTypeOf<[cu.CUcontext, number]>();
// @ts-expect-error That attribute is an int.
cu.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 1n);

// What a getter returns, its setter takes.
const [node = null] = cu.cuGraphGetNodes(graph);
cu.cuGraphKernelNodeSetParams(node, cu.cuGraphKernelNodeGetParams(node));
cu.cuGraphNodeSetParams(node, cu.cuGraphNodeGetParams(node));
runtime.cudaGraphNodeSetParams(node, runtime.cudaGraphNodeGetParams(node));
const parameters = cu.cuGraphNodeGetParams(node);
if (parameters.type === cu.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
  expectTypeOf(parameters.alloc.dptr).toEqualTypeOf<bigint>();
}
const resource = cu.cuTexObjectGetResourceDesc(runtime.cudaCreateTextureObject({}, {}, null));
if (resource.resType === cu.CUresourcetype.CU_RESOURCE_TYPE_ARRAY) {
  runtime.cudaFreeArray(resource.res.array.hArray);
}
// @ts-expect-error An address is no allocation handle.
cu.cuMemRelease(cu.cuMemAlloc(1));
// @ts-expect-error It has three.
cu.cuTexObjectCreate({}, { addressMode: [0, 0] }, null);
cu.cuMemPoolCreate({ handleTypes: 1 | 8 });
cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(cu.cuLibraryGetKernel(null, 'k'), 256, 0);
expectTypeOf(cu.cuLinkComplete(null).buffer).toEqualTypeOf<ArrayBuffer>();
// @ts-expect-error The field is maxSize.
cu.cuMemPoolCreate({ maxsize: 1 });

cu.cuMemAdvise(0n, 1, 1, { type: 1, id: 0 });
cu12.cuMemAdvise(0n, 1, 1, 0);
cu.cuLaunchKernel(
  cu.cuLibraryGetKernel(null, 'k'),
  1,
  1,
  1,
  1,
  1,
  1,
  0,
  stream,
  [0n, Float32Array.of(2)],
  null,
);
cu.cuStreamAddCallback(
  stream,
  (_stream, status) => expectTypeOf(status).toEqualTypeOf<cu.CUresult>(),
  0,
);
expectTypeOf(
  nvml.nvmlDeviceGetMemoryInfo_v2.async(null),
).resolves.toEqualTypeOf<nvml.nvmlMemory_v2_t>();
// CUDA 12's runtime does not return it.
expectTypeOf(runtime.cudaGetDeviceProperties(0).hostNumaId).toEqualTypeOf<number | undefined>();

const handle = cublas.cublasCreate();
cublas.cublasSetStream(handle, stream);
cublas.cublasCscal(handle, 1, { re: 0, im: 1 }, 16n, 1);
// @ts-expect-error The parts are re and im.
cublas.cublasCscal(handle, 1, { x: 0, y: 1 }, 16n, 1);
expectTypeOf(cublas.cublasSdot(handle, 1, 16n, 1, 16n, 1, null)).toEqualTypeOf<number>();
expectTypeOf(cublas.cublasSdot(handle, 1, 16n, 1, 16n, 1, 32n)).toEqualTypeOf<undefined>();
expectTypeOf(owned(cufft.cufftCreate).async()).resolves.toEqualTypeOf<number>();

const thread = new CallThread();
const id = nccl.ncclGetUniqueId();
expectTypeOf(thread.call(nccl.ncclGroupStart)).resolves.toBeVoid();
expectTypeOf(
  thread.call(owned(nccl.ncclCommInitRankConfig), 2, id, 0, { blocking: 0 }),
).resolves.toEqualTypeOf<nccl.ncclComm_t>();
// @ts-expect-error A stream is no communicator.
void thread.call(nccl.ncclCommAbort, stream);
// @ts-expect-error The rank is missing.
void thread.call(nccl.ncclCommInitRank, 2, id);
