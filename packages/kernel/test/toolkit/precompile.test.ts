import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printed, root, runNode } from '../../../../test/support.js';
import { kernels, projectWith } from '../precompile.js';

test('cuda-ts compile turns kernels.ts into a typed module that needs only core', () => {
  const { cwd, compile, run } = projectWith({ 'kernels.ts': `${kernels}\ntype Unused = 1;` }, [
    'tsx',
    '@types',
  ]);
  for (const out of ['built.ts', 'plain.js']) {
    expect(compile('kernels.ts', '--arch', 'sm_80,sm_90', '-q', '-o', out)).toEqual(printed(''));
    expect(readFileSync(join(cwd, out), 'utf8')).not.toContain('@cuda-ts/kernel');
  }
  expect(run("console.log(String((await import('./plain.js')).saxpy))")).toEqual(
    printed('kernel(float32, view<const float32, 1>, view<float32, 1>)'),
  );

  writeFileSync(
    join(cwd, 'app.ts'),
    `
    import type { Stream } from '@cuda-ts/core';
    import { Ball, lift, saxpy } from './built.js';
    declare const stream: Stream;
    const [config, x] = [{ grid: 1, block: 1 }, stream.zeros(1, 'float32')];
    stream.launch(saxpy, config, 2, x, x);
    stream.launch(lift, config, stream.zeros(1, Ball), { class: 1, height: 2 });
    // @ts-expect-error
    stream.launch(saxpy, config, 2, x, stream.zeros(1, 'int32'));`,
  );
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --types node app.ts'.split(' ');
  expect(runNode([join(root, 'node_modules/typescript/bin/tsc'), ...flags], { cwd })).toEqual(
    printed(''),
  );
});

test('its table names kernels of anonymous functions by their exports', () => {
  const { stdout } = projectWith({ 'kernels.mjs': kernels }).compile(
    'kernels.mjs',
    '--arch',
    'sm_90',
  );
  expect(stdout.match(/^\w+(?= +sm_90)/gm)).toEqual(['lift', 'saxpy']);
});

test('a refusal ends it with the line', () => {
  const { compile } = projectWith({ 'kernels.mjs': kernels.replace('a * x', 'lost * x') });
  expect(compile('kernels.mjs', '--arch', 'sm_90')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/lost is declared outside[^]*\+= lost \*.*\n +\| +\^$/),
  });
});
