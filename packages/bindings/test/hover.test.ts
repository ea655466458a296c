import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { readFileSync } from 'node:fs';
import { libraries } from '../api/index.js';

const require = createRequire(import.meta.url);

/** The documentation comment of each function that an entry point declares. */
function comments(entryPoint) {
  const text = readFileSync(
    require.resolve(`@cuda-ts/bindings/${entryPoint}`).replace(/cjs$/, 'd.ts'),
    'utf8',
  );
  const found = text.matchAll(/\/\*\*((?:(?!\*\/)[^])*)\*\/\nexport declare const (\w+):/g);
  return new Map(Array.from(found, ([, comment, name]) => [name, comment]));
}

test.each(['', '12/', '13/'])('every function of "%s*" shows its prototype and a link', (major) => {
  for (const { name } of libraries) {
    const documented = comments(major + name);
    const exported = Object.entries(require(`@cuda-ts/bindings/${major}${name}`));
    const functions = exported.filter(
      ([key, value]) => typeof value === 'function' && key !== 'CudaError',
    );
    const bare = functions.filter(
      ([key]) =>
        !new RegExp(`${key}\\(.*\\)[^]*@see https://(docs.nvidia.com|nvidia.github.io)/`).test(
          documented.get(key),
        ),
    );
    expect([functions.length > 10, bare]).toEqual([true, []]);
  }
});

test("the link is to the function's own page, in its own major's reference", () => {
  expect(comments('driver').get('cuMemAdvise')).toMatch(
    /CUmemLocation location\)[^]*cuda\/cuda-driver-api\/group__CUDA__UNIFIED.html/,
  );
  expect(comments('12/driver').get('cuMemAdvise')).toMatch(
    /CUdevice device\)[^]*archive\/12.9.0\//,
  );
  expect(comments('nvml').get('nvmlDeviceGetName')).toContain('group__nvmlDeviceQueries.html');
  expect(comments('driver').get('cuCtxAttach')).toContain('@deprecated');
});
