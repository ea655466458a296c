// Never run: `npm run typecheck` holds each line to its static type.
import {
  type CudaBuffer,
  type Device,
  type DeviceArray,
  GraphicsResource,
  MipmappedArray,
  type ObjectCode,
  type Stream,
  type StridedMemoryView,
  Surface,
  TensorMap,
  Texture,
  TextureArray,
} from '@cuda-ts/core';

declare const [code, device, stream]: [ObjectCode, Device, Stream];
const one = { grid: 1, block: 1 };

const heights = new TextureArray(device, { shape: [2, 2], dtype: 'float32' });
const colours = new MipmappedArray(device, { shape: [2, 2], dtype: 'uint8x4' });
(await stream.download(heights)) satisfies Float32Array;
(await stream.download(colours.level(0))) satisfies StridedMemoryView<'uint8x4'>;
(await stream.upload(new Float32Array(4), { into: heights })) satisfies TextureArray<'float32'>;
const linear: DeviceArray<'float32'> = stream.copy(heights);
stream.copy(linear, heights) satisfies TextureArray<'float32'>;
// @ts-expect-error three channels
new TextureArray(device, { shape: 1, dtype: 'float32x3' });
// @ts-expect-error a mipmap is copied level by level
stream.copy(colours, heights);

const kernel = code.getKernel('k', ['uint64', 'struct']);
const map = new TensorMap(linear, { box: [1, 4] });
stream.launch(kernel, one, new Texture(colours), map);
stream.launch(kernel, one, new Surface(heights), map);
// @ts-expect-error the wrong way round
stream.launch(kernel, one, map, new Texture(linear));

const image = GraphicsResource.fromGLImage(device, 1);
stream.map(GraphicsResource.fromGLBuffer(device, 1)) satisfies CudaBuffer;
stream.map(image, { level: 1 }) satisfies TextureArray;
stream.map(image, { levels: 2 }) satisfies MipmappedArray;
