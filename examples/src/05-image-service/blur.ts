import { Device, Program } from '@cuda-ts/core';
import type { Image } from './png.js';

const source = `
  // A 3 x 3 binomial filter. Beyond an edge, the nearest pixel stands in.
  __global__ void blur(const uchar4* in, uchar4* out, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    int4 sum = {8, 8, 8, 8};  // Half of the divisor, to round to nearest.
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
        const uchar4 pixel = in[row * width + column];
        const int weight = (2 - dx * dx) * (2 - dy * dy);
        sum = {sum.x + weight * pixel.x, sum.y + weight * pixel.y,
               sum.z + weight * pixel.z, sum.w + weight * pixel.w};
      }
    }
    out[y * width + x] = make_uchar4(sum.x / 16, sum.y / 16, sum.z / 16, sum.w / 16);
  }`;

// Loading now spares the first request a launch that blocks.
const code = await new Program(source).compile();
const kernel = code.getKernel('blur');
const device = Device.get();
await code.load(device);

/** Each call has its own stream and arrays, so any number may be under way at once. */
export async function blur({ width, height, data }: Image): Promise<Image> {
  using stream = device.createStream();
  using input = await stream.upload(data);
  using output = stream.empty(data.length, 'uint8');
  const config = { grid: [Math.ceil(width / 32), Math.ceil(height / 8)], block: [32, 8] };
  // An array's untyped buffer fits any pointer, so the bytes pass as pixels.
  stream.launch(kernel, config, input.buffer, output.buffer, width, height);
  return { width, height, data: await stream.download(output) };
}
