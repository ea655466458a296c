// Colours the counts of mandelbrot.ts on the GPU, and saves them.
import { writeFile } from 'node:fs/promises';
import type { DeviceArray, Stream } from '@cuda-ts/core';
import { kernel } from '@cuda-ts/kernel';
import { PNG } from 'pngjs';

const paint = await kernel(
  ['const int32[]', 'int32', 'uint8x4[]'],
  (gpu, counts, limit, pixels) => {
    const i = gpu.index;
    if (i >= counts.length) return;
    const wave = (phase: number): number =>
      counts[i] === limit ? 0 : 127.5 - 127.5 * Math.cos(0.4 * Math.sqrt(counts[i]) + phase);
    pixels[i] = [wave(-0.5), wave(0), wave(0.7), 255];
  },
  { name: 'paint' },
);

export async function savePicture(
  stream: Stream,
  counts: DeviceArray<'int32'>,
  limit: number,
  file: string,
): Promise<void> {
  const [height, width] = counts.shape;
  using pixels = stream.empty(counts.size, 'uint8x4');
  const config = { grid: Math.ceil(counts.size / 256), block: 256 };
  stream.launch(paint, config, counts.reshape([counts.size]), limit, pixels);
  const image = new PNG({ width, height });
  await stream.download(pixels.buffer, { into: image.data });
  await writeFile(file, PNG.sync.write(image));
}
