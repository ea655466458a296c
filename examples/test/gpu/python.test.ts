import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../test/gpu.js';
import { printed, root, runNode } from '../../../test/support.js';

const finds = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))';

describeOnGpu('an array that is handed to Python', () => {
  test.for(['cupy', 'torch'])('is changed in place by %s', (library, { skip }) => {
    skip(spawnSync('python3', ['-c', finds, library]).status !== 0, `Python lacks ${library}`);
    expect(runNode([join(root, 'examples/dist/python.js'), library])).toEqual(
      printed('Float32Array(4) [ 1, 4, 9, 16 ]'),
    );
  });
});
