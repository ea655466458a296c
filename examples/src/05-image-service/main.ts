// Blurs PNG files over HTTP, with many requests on the GPU at once.
//
// A request awaits the GPU as it would a database, and the event loop serves the others meanwhile:
// blur.ts is all the CUDA there is. (pngjs does use the event loop. A busy service would move it to
// workers.) This file sends the service concurrent requests, or with `--serve PORT` leaves it up.
import assert from 'node:assert/strict';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { decode, encode, type Image } from './png.js';
import { serve } from './server.js';

function blurOnCpu({ width, height, data }: Image): Uint8Array {
  const [pixel, row] = [4, 4 * width];
  // The filter is [1, 2, 1] across, and then the same down.
  const across = Uint16Array.from(data, (value, i) => {
    const x = Math.floor(i / pixel) % width;
    const [left, right] = [x > 0 ? i - pixel : i, x < width - 1 ? i + pixel : i];
    return (data[left] ?? NaN) + 2 * value + (data[right] ?? NaN);
  });
  return Uint8Array.from(across, (value, i) => {
    const y = Math.floor(i / row);
    const [up, down] = [y > 0 ? i - row : i, y < height - 1 ? i + row : i];
    return Math.round(((across[up] ?? NaN) + 2 * value + (across[down] ?? NaN)) / 16);
  });
}

async function checkRequest(url: string, width: number, height: number): Promise<void> {
  const data = new Uint8Array(4 * width * height).map((_, i) => 128 + 127 * Math.sin(i * i + 1));
  const image = { width, height, data };
  const response = await fetch(url, { method: 'POST', body: encode(image) });
  assert(response.ok, `The service answered ${response.status}`);
  const blurred = await decode(Buffer.from(await response.arrayBuffer()));
  // The arithmetic is in integers, so there is no tolerance.
  const isEqual = Buffer.compare(blurred.data, blurOnCpu(image)) === 0;
  assert(isEqual, `Mismatch: the ${width} x ${height} image is not the CPU's`);
}

const { values } = parseArgs({ options: { serve: { type: 'string' } } });
const server = await serve(Number(values.serve ?? 0));
const { address, port } = server.address() as AddressInfo;
const url = `http://${address}:${port}/blur`;

if (values.serve === undefined) {
  const requests = Array.from({ length: 12 }, (_, i) => checkRequest(url, 1 + 19 * i, 1 + 13 * i));
  await Promise.allSettled(requests);
  server.close();
  await Promise.all(requests);
  console.log(`Checked ${requests.length} concurrent requests: every image equals the CPU's.`);
} else {
  console.log(`Serving. Try: curl --data-binary @in.png --output out.png ${url}`);
}
