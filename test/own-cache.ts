// Gives each test file a cache folder of its own, so that none uses the developer's.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, expect } from 'vitest';
import { root } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-cache-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
process.env.CUDA_TS_CACHE_DIR = folder;

// The docs and the examples run as they do for a user. In other tests, every compile is a real one.
const isUsersCode = /^(docs|examples|test\/compatibility)\//.test(
  relative(root, expect.getState().testPath),
);
process.env.CUDA_TS_CACHE = isUsersCode ? '1' : '0';
