import { expect, test } from 'vitest';
import { cannotCount } from '../../../../test/count-allocations.js';
import { runScript } from '../../../../test/support.js';

const MiB = 2 ** 20;

test.skipIf(cannotCount)('the threads that compiled give their memory back once idle', () => {
  const script = `
    import { readdirSync, readFileSync } from 'node:fs';
    import { stat } from 'node:fs/promises';
    import { setTimeout } from 'node:timers/promises';
    import { Program } from '@cuda-ts/core';
    const program = (i) => new Program(\`__global__ void k(float* x) { *x = \${i}; }\`, { arch: 'sm_90' });
    const resident = () => 1024 * /RssAnon:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))[1];
    const threads = () => readdirSync('/proc/self/task').length;
    program(0).compileSync('cubin', { cache: false });
    await stat('.'); // Starts the threads of Node's pool, which stay.
    const [before, threadsBefore] = [resident(), threads()];
    await Promise.all([1, 2, 3, 4].map((i) => program(i).compile('cubin', { cache: false })));
    const busy = resident() - before;
    while (threads() > threadsBefore) await setTimeout(100);
    console.log(JSON.stringify({ busy, idle: resident() - before }));`;
  // glibc raises these by itself in a process that frees large buffers, as servers do.
  const env = { MALLOC_MMAP_THRESHOLD_: 16 * MiB, MALLOC_TRIM_THRESHOLD_: 32 * MiB };
  const { stdout, stderr } = runScript(script, env);
  expect(stderr).toBe('');
  const { busy, idle } = JSON.parse(stdout);
  expect(busy).toBeGreaterThan(16 * MiB);
  expect(idle).toBeLessThan(busy / 3);
});
