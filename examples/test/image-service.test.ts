// What the service refuses. It runs on the fake driver, so the pixels that it returns mean nothing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { crc32, deflateSync } from 'node:zlib';
import { PNG } from 'pngjs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { onFakes, runner } from './support.js';

function chunk(type, data = Buffer.alloc(0)) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** Of a grey image, with one byte for each pixel and one more for each row. */
function header(width, height, interlace = 0) {
  const data = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, interlace]);
  data.writeUInt32BE(width);
  data.writeUInt32BE(height, 4);
  return chunk('IHDR', data);
}

const pixels = (length, fill = 0) => chunk('IDAT', deflateSync(Buffer.alloc(length, fill)));
const png = (...chunks) =>
  Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks, chunk('IEND')]);
const good = png(header(3, 2), pixels(8));

let service, url;
beforeAll(async () => {
  service = spawn(process.execPath, [runner, 'image-service', '--serve', '0'], {
    env: { ...process.env, ...onFakes },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  [url] = /http:\S+/.exec(String(await once(service.stdout, 'data')));
});
afterAll(() => service.kill());

const post = (body) => fetch(url, { method: 'POST', body });

/** Sends the headers of a request, and none of its body. */
function begin(headers) {
  const sent = request(url, { method: 'POST', headers, agent: false }).on('error', () => {});
  sent.flushHeaders();
  return sent;
}

test.each([
  [415, 'an empty body', ''],
  [415, 'text', 'This is long enough for a header, and is no image.'],
  [415, 'an interlaced file', png(header(3, 2, 1), pixels(8))],
  [413, 'a small file that claims a huge size', png(header(60_000, 60_000), pixels(8))],
  [400, 'a huge size in a second header', png(header(3, 2), header(60_000, 60_000), pixels(8))],
  [400, 'no width', png(header(0, 2), pixels(2))],
  [400, 'too few pixels', png(header(100, 100), pixels(8))],
  [400, 'too many pixels', png(header(3, 2), pixels(2 ** 22))],
  [400, 'an unknown row filter', png(header(3, 2), pixels(8, 9))],
  [400, 'a file that is cut short', good.subarray(0, -20)],
])('%i answers %s', async (status, _, body) => {
  expect((await post(body)).status).toBe(status);
});

test('404 and 405 answer another path and another method', async () => {
  const [elsewhere, got] = await Promise.all([fetch(new URL('/', url)), fetch(url)]);
  expect([elsewhere.status, got.status, got.headers.get('allow')]).toEqual([404, 405, 'POST']);
});

test.each([
  [413, { 'content-length': 2 ** 30 }],
  [411, { 'transfer-encoding': 'chunked' }],
])('%i answers %j before the body comes', async (status, headers) => {
  const sent = begin(headers);
  const [response] = await once(sent, 'response');
  sent.destroy();
  expect(response.statusCode).toBe(status);
});

test('503 answers one request too many, and clients that leave give their places back', async () => {
  const stalled = Array.from({ length: 33 }, () => begin({ 'content-length': 100 }));
  const [response] = await Promise.any(stalled.map((each) => once(each, 'response')));
  for (const each of stalled) each.destroy();
  expect(response.statusCode).toBe(503);
  await expect.poll(async () => (await post(good)).status, { timeout: 30_000 }).toBe(200);
});

test('a good file comes back at its size, from a loopback address', async () => {
  const response = await post(good);
  const { width, height } = PNG.sync.read(Buffer.from(await response.arrayBuffer()));
  expect([response.headers.get('content-type'), width, height]).toEqual(['image/png', 3, 2]);
  expect(new URL(url).hostname).toBe('127.0.0.1');
});
