// Type-checked, and never run.
import type { DeviceArray, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import type { Communicator } from '@cuda-ts/nccl';
import { expectTypeOf } from 'vitest';

declare const [comm, target]: [Communicator, WorkTarget];
declare const [floats, ints]: [DeviceArray<'float32'>, DeviceArray<'int32'>];
declare const view: StridedMemoryView<'float32'>;

expectTypeOf(comm.allReduce(target, floats)).toEqualTypeOf(floats);
expectTypeOf(comm.allReduce(target, floats, { into: view })).toEqualTypeOf(view);
expectTypeOf(comm.allGather(target, view)).toEqualTypeOf(floats);
expectTypeOf(comm.gather(target, ints)).toEqualTypeOf<typeof ints | undefined>();
expectTypeOf(comm.scatter(target, undefined, { into: floats })).toEqualTypeOf(floats);
expectTypeOf(comm.split(0)).resolves.toEqualTypeOf<Communicator>();
// @ts-expect-error: the dtypes differ.
comm.allReduce(target, floats, { into: ints });
// @ts-expect-error: the dtypes differ.
comm.allGather(target, floats, { into: ints });
// @ts-expect-error: there is no such op.
comm.allReduce(target, floats, { op: 'mean' });
