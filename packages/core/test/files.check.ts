import type { DeviceArray, Stream, StridedMemoryView } from '@cuda-ts/core';
import {
  loadNpy,
  loadNpySync,
  loadSafetensors,
  saveNpy,
  saveSafetensors,
} from '@cuda-ts/core/files';
import { expectTypeOf } from 'vitest';

declare const stream: Stream;

expectTypeOf(await loadNpy(stream, 'x')).toEqualTypeOf<DeviceArray>();
expectTypeOf(await loadNpy(stream, 'x', { dtype: 'float32' })).toEqualTypeOf<
  DeviceArray<'float32'>
>();
expectTypeOf(loadNpySync(null, 'x', { dtype: 'int8' })).toEqualTypeOf<StridedMemoryView<'int8'>>();

const { tensors } = await loadSafetensors(stream, 'x', { names: ['a', 'b'] });
expectTypeOf(tensors).toEqualTypeOf<Record<'a' | 'b', DeviceArray>>();
const some = await loadSafetensors(null, 'x', { names: (_, { dtype }) => dtype === 'F32' });
expectTypeOf(some.tensors).toEqualTypeOf<Record<string, StridedMemoryView>>();
await saveSafetensors(stream, 'x', { ...tensors, c: new Float32Array(1) });

// @ts-expect-error Without the option, the dtype is not known.
export const unchecked: DeviceArray<'float32'> = await loadNpy(stream, 'x');
// @ts-expect-error A plain array has no dtype.
await saveNpy(null, 'x', [1]);
// @ts-expect-error A call that blocks cannot be aborted.
loadNpySync(null, 'x', { signal: AbortSignal.abort() });
