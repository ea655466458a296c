// Round trips with NumPy and the safetensors library, which are skipped where Python lacks them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Stream, StridedMemoryView, struct } from '@cuda-ts/core';
import { loadNpy, loadSafetensors, saveNpy, saveSafetensors } from '@cuda-ts/core/files';
import { expect, test } from 'vitest';
import { folderWith } from '../../../../test/support.js';
import { counting, nested } from '../views/elements.js';
import { pythonHas, runPython } from './samples.js';

const numPyArrays = `
import itertools, warnings, numpy as np
warnings.simplefilter('ignore')
def filled(dtype, shape):
    dtype = np.dtype(dtype)
    array = np.zeros(shape, dtype)
    if dtype.names:
        for name in dtype.names:
            array[name] = filled(array[name].dtype, array[name].shape)
    else:
        array[...] = (np.arange(array.size) * 7 % 101).reshape(shape).astype(dtype)
    return array
plain = '? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 M8[ms] m8[D] U3 S3'.split()
nested = [('id', '>i2'), ('at', '>f4', (2, 3)), ('parts', [('z', '>c8'), ('n', '<u4')], (2,))]
records = [
    np.dtype(nested),
    np.dtype(nested, align=True),
    np.dtype([(('A title', 'größe'), '<f8'), ('it\\'s "so"\\\\\\n', 'u1')]),
    np.dtype([('温度🌡', '>u2')]),
    np.dtype([(f'field_with_a_long_name_{i}', 'u1') for i in range(2000)]),
]
dtypes = [order + each for order in '<>' for each in plain] + records
arrays = [filled(dtype, (2, 3, 4)).copy(order) for dtype in dtypes for order in 'CF']
arrays += [filled('>f8', shape) for shape in [(), (0,), (3, 0, 2), (1, 1)]]
arrays += [np.asfortranarray(filled('>i4', (1201, 7, 301)))]
`;

const tensors = `
import numpy as np, safetensors, safetensors.numpy
kinds = '? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8'.split()
tensors = {f'layer.{kind}': (np.arange(15) % 7).astype(kind).reshape(3, 5) for kind in kinds}
tensors.update({'scalar': np.array(2.5), 'empty': np.zeros((0, 4), 'f4'), '__proto__': np.ones(3)})
tensors['größe "\\\\'] = np.arange(3_000_001, dtype='i4')
`;

/** With `null`, the arrays pass through host memory. */
export function testWithPython(streamOf: () => Stream | null) {
  const onHost = async (array) => {
    const stream = streamOf();
    if (!stream) return array;
    const { shape, dtype } = array;
    return StridedMemoryView.from(await stream.download(array.buffer), { shape, dtype });
  };
  const placed = async (view) => (await streamOf()?.upload(view)) ?? view;

  test.runIf(pythonHas('numpy'))(
    'what NumPy saves comes back to it with the same values',
    async () => {
      const [folder, stream] = [folderWith(), streamOf()];
      const save = `${numPyArrays}
for i, array in enumerate(arrays):
    is_latin = array.dtype.names != ('温度🌡',)
    version = [None, (2, 0), (3, 0)][i % 3] if is_latin else None
    with open(f'{i}.npy', 'wb') as file: np.lib.format.write_array(file, array, version)`;
      runPython(save, folder);
      const names = readdirSync(folder);
      for (const name of names) {
        const array = await loadNpy(stream, join(folder, name));
        expect(array.isContiguous()).toBe(true);
        await saveNpy(stream, join(folder, `back-${name}`), array);
      }
      const compare = `${numPyArrays}
for i, array in enumerate(arrays):
    back = np.load(f'back-{i}.npy', allow_pickle=len(array.dtype.names or ()) > 100)
    assert back.dtype == array.dtype.newbyteorder('<'), (back.dtype, array.dtype)
    assert back.shape == array.shape and (back == array).all(), array.dtype
print(len(arrays))`;
      expect(Number(runPython(compare, folder))).toBe(names.length);
    },
  );

  test.runIf(pythonHas('numpy'))('NumPy reads our views, structs and vectors', async () => {
    const [folder, stream] = [folderWith(), streamOf()];
    const matrix = await placed(StridedMemoryView.from(counting(6), { shape: [2, 3] }));
    const dtype = struct({ id: 'int8', at: 'float32x2' });
    const bodies = StridedMemoryView.from(new Uint8Array(dtype.itemSize), { dtype });
    bodies.set({ id: -3, at: [0.5, 2] }, 0);
    const saved = {
      transposed: matrix.permute([1, 0]).slice({ step: -1 }),
      broadcast: matrix.slice(1).broadcastTo([2, 3]),
      vectors: matrix.flatten().reinterpret('int32x2'),
      bodies: await placed(bodies),
    };
    for (const [name, view] of Object.entries(saved))
      await saveNpy(stream, join(folder, name), view);
    const script = `import numpy as np
for name in ('transposed', 'broadcast', 'vectors'): print(np.load(name, mmap_mode='r').tolist())
bodies = np.load('bodies')
print(bodies['id'].tolist(), bodies['at'].tolist(), bodies.itemsize)`;
    expect(runPython(script, folder).split('\n')).toEqual([
      '[[2, 5], [1, 4], [0, 3]]',
      '[[3, 4, 5], [3, 4, 5]]',
      '[[0, 1], [2, 3], [4, 5]]',
      '[-3] [[0.5, 2.0]] 16',
    ]);
  });

  test.runIf(pythonHas('safetensors.numpy'))(
    'so does what the safetensors library saves',
    async () => {
      const [folder, stream] = [folderWith(), streamOf()];
      runPython(
        `${tensors}safetensors.numpy.save_file(tensors, 'theirs', {'by': 'Pythön'})`,
        folder,
      );
      const loaded = await loadSafetensors(stream, join(folder, 'theirs'));
      expect(nested(await onHost(loaded.tensors['layer.f2']))[1]).toEqual([5, 6, 0, 1, 2]);
      const { metadata } = loaded;
      await saveSafetensors(stream, join(folder, 'ours'), loaded.tensors, { metadata });
      const halves = StridedMemoryView.from(Uint16Array.of(0x3fc0), { dtype: 'bfloat16' });
      await saveSafetensors(stream, join(folder, 'halves'), { x: await placed(halves) });
      const compare = `${tensors}
back = safetensors.numpy.load_file('ours')
assert back.keys() == tensors.keys()
for name, tensor in tensors.items():
    assert back[name].dtype == tensor.dtype and np.array_equal(back[name], tensor), name
[(_, x)] = safetensors.deserialize(open('halves', 'rb').read())
print(safetensors.safe_open('ours', 'numpy').metadata() == {'by': 'Pythön'}, x['dtype'], bytes(x['data']).hex())`;
      expect(runPython(compare, folder)).toBe('True BF16 c03f');
    },
  );
}
