// The search service's HTTP handling, over an index that only records what it is asked.
import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../dist/16-vector-search/server.js';

const search = vi.fn();
beforeEach(() => {
  search.mockReset().mockImplementation(async (vector, k) => [{ row: k, score: vector[0] }]);
});

let server, url;
beforeAll(async () => {
  server = await serve({ dimensions: 2, mostNeighbours: 20, search }, 0);
  url = `http://127.0.0.1:${server.address().port}/search`;
});
afterAll(() => server.close());

const post = (body) => fetch(url, { method: 'POST', body });
const good = '{ "vector": [3, 4] }';

/** Sends the headers of a request, and none of its body. */
function begin(headers) {
  const sent = request(url, { method: 'POST', headers, agent: false }).on('error', () => {});
  sent.flushHeaders();
  return sent;
}

test('a query is answered in JSON, with ten neighbours by default, on a loopback address', async () => {
  const response = await post(good);
  expect(response.headers.get('content-type')).toBe('application/json');
  expect(await response.json()).toEqual([{ row: 10, score: Math.fround(0.6) }]);
  expect(server.address().address).toBe('127.0.0.1');
});

test.each([1, 4e307, 5e-324])('a vector on the scale of %d gets a length of 1', async (scale) => {
  await post(JSON.stringify({ vector: [3 * scale, -4 * scale], k: 20 }));
  expect(search.mock.calls).toEqual([[Float32Array.of(0.6, -0.8), 20]]);
});

const [notJson, badVector, badK] = [/be JSON/, /list of 2 finite numbers/, /from 1 to 20/];

test.each([
  ['', notJson],
  ['{ "vector": [3,', notJson],
  ['null', badVector],
  ['[3, 4]', badVector],
  ['{ "vector": "34" }', badVector],
  ['{ "vector": [3] }', badVector],
  ['{ "vector": [3, 4, 5] }', badVector],
  ['{ "vector": [3, "4"] }', badVector],
  ['{ "vector": [3, null] }', badVector],
  ['{ "vector": [3, 1e999] }', badVector],
  ['{ "vector": [0, 0] }', /all zeros/],
  ...['0', '21', '1.5', '"1"', 'null'].map((k) => [`{ "vector": [3, 4], "k": ${k} }`, badK]),
])('400 answers `%s`, with the reason', async (body, reason) => {
  const response = await post(body);
  expect([response.status, await response.text()]).toEqual([400, expect.stringMatching(reason)]);
  expect(search).not.toHaveBeenCalled();
});

test('404 and 405 answer another path and another method', async () => {
  const [elsewhere, got] = await Promise.all([fetch(new URL('/', url)), fetch(url)]);
  expect([elsewhere.status, got.status, got.headers.get('allow')]).toEqual([404, 405, 'POST']);
});

test.each([
  [413, { 'content-length': 2 ** 20 + 1 }],
  [411, { 'transfer-encoding': 'chunked' }],
])('%i answers %j before the body comes', async (status, headers) => {
  const sent = begin(headers);
  const [response] = await once(sent, 'response');
  sent.destroy();
  expect(response.statusCode).toBe(status);
});

test('500 answers a failed search, whose reason goes to stderr alone', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const failure = new Error('The GPU is lost');
  search.mockRejectedValueOnce(failure);
  const response = await post(good);
  expect([response.status, await response.text()]).toEqual([500, 'It failed.\n']);
  expect(logged.mock.calls).toEqual([[failure]]);
  expect((await post(good)).status).toBe(200);
});

test('503 answers one request too many, and clients that leave give their places back', async () => {
  const stalled = Array.from({ length: 65 }, () => begin({ 'content-length': 100 }));
  const [response] = await Promise.any(stalled.map((each) => once(each, 'response')));
  for (const each of stalled) each.destroy();
  expect(response.statusCode).toBe(503);
  await expect.poll(async () => (await post(good)).status, { timeout: 30_000 }).toBe(200);
});
