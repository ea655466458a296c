// Finds the nearest rows of a .npy file over HTTP, with a product and topk in one graph.
//
// search.ts is the idea: all requests replay one graph. Give a file of embeddings, or this makes one
// up. It sends the service concurrent requests, or with `--serve PORT` leaves it up.
import { mkdtemp, rm } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Random } from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';
import { loadNpy, saveNpy } from '@cuda-ts/core/files';
import { checkRequest } from './check.js';
import { loadEmbeddings } from './embeddings.js';
import { createIndex } from './search.js';
import { serve } from './server.js';

const options = { serve: { type: 'string' } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const stream = Device.get().createStream();

async function makeFile(): Promise<string> {
  using random = new Random(1).normal(stream, [50_000, 128], 'float32');
  const file = join(await mkdtemp(join(tmpdir(), 'embeddings-')), 'random.npy');
  await saveNpy(stream, file, random);
  return file;
}

const file = positionals.at(0) ?? (await makeFile());
const embeddings = await loadEmbeddings(stream, file);
const toCheck = values.serve === undefined && (await loadNpy(null, file, { dtype: 'float32' }));
if (positionals.length === 0) await rm(dirname(file), { recursive: true });

const index = createIndex(stream, embeddings);
const server = await serve(index, Number(values.serve ?? 0));
const { address, port } = server.address() as AddressInfo;
const url = `http://${address}:${port}/search`;
const [rows, dimensions] = embeddings.shape;

if (toCheck) {
  const requests = Array.from({ length: 24 }, (_, i) => {
    const vector = Array.from({ length: dimensions }, (_, j) => Math.sin((1 + i) * (1 + j) ** 2));
    return checkRequest(url, toCheck, vector, Math.min(1 + 5 * i, index.mostNeighbours));
  });
  await Promise.allSettled(requests);
  server.close();
  await Promise.all(requests);
  console.log(
    `Checked ${requests.length} concurrent searches of ${rows} rows: all equal the CPU's.`,
  );
} else {
  console.log(
    `Serving ${rows} rows. POST { "vector": [${dimensions} numbers], "k": 10 } to ${url}`,
  );
}
