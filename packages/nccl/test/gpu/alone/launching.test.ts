// Launchers, and a rank in Python.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWithNccl } from '../../../../../test/gpu.js';
import { root } from '../../../../../test/support.js';
import { job, launch, launchScenarios, linesOf } from '../../scenarios/launching.js';
import { ranksOn, sharingGpu, start } from '../../support/ranks.js';

const pythonHas = (module) => spawnSync('python3', ['-c', `import ${module}`]).status === 0;

/** All ranks must have the same release. */
function homeOfCupysNccl() {
  const script = `import cupy.cuda.nccl as nccl; nccl.get_version(); print(open('/proc/self/maps').read())`;
  const { stdout } = spawnSync('python3', ['-c', script], { encoding: 'utf8' });
  return /(\/\S+)\/lib\S*\/libnccl\.so/.exec(stdout)?.[1];
}

describeWithNccl('launchers', () => {
  launchScenarios();

  test('two ranks on one GPU are told how to share it', async () => {
    const { status, stderr } = await launch(['-n', '2', job], { CUDA_VISIBLE_DEVICES: '0' });
    expect(stderr).toMatch(/Duplicate GPU.*--share-gpu/);
    expect(status).toBe(1);
  });

  test('torchrun starts them too', async ({ skip }) => {
    skip(!pythonHas('torch'), 'PyTorch is missing');
    const store = ['--master-addr=127.0.0.1', '--master-port=29517'];
    const rank = ['sh', '-c', 'NCCL_HOSTID=h$RANK exec "$0" "$1"', process.execPath, job];
    const args = ['-m', 'torch.distributed.run', ...store, '--nproc-per-node=2', '--no-python'];
    const { status, stdout } = await start('python3', [...args, ...rank], sharingGpu(0));
    expect([status, ...linesOf(stdout)]).toEqual([0, '3 on 2', '3 on 2']);
  });

  test('a rank of CuPy reduces with ours, and is missed when it dies', async ({ skip }) => {
    skip(!pythonHas('cupy.cuda.nccl'), "CuPy's NCCL is missing");
    const body = async ({ Communicator, join, stream, input, read, errorOf }) => {
      const { spawn } = process.getBuiltinModule('node:child_process');
      const id = Communicator.createId({ native: true });
      const env = { ...process.env, NCCL_HOSTID: 'h1' };
      const python = spawn('python3', [input, id], { env, stdio: ['pipe', 'pipe', 'inherit'] });
      const printed = new Promise((resolve) => python.stdout.once('data', resolve));
      const comm = await join({ id, size: 2 });
      const x = await stream.upload(Float32Array.of(1, 2, 3));
      const both = comm.allGather(stream, x);
      const results = [await read(comm.allReduce(stream, x)), await read(both)];
      const theirs = String(await printed).trim();
      comm.allReduce(stream, x);
      python.stdin.end();
      return [...results, theirs, (await errorOf(stream.done())).code];
    };
    const input = join(root, 'packages/nccl/test/support/cupy_rank.py');
    expect(
      await ranksOn({ isFake: false })(1, body, { input, env: { NCCL_HOME: homeOfCupysNccl() } }),
    ).toEqual([
      [
        [11, 22, 33],
        [1, 2, 3, 10, 20, 30],
        '[11.0, 22.0, 33.0] [1.0, 2.0, 3.0, 10.0, 20.0, 30.0]',
        'ERR_PEER_LOST',
      ],
    ]);
  });

  test('a join that NCCL cannot finish times out', async () => {
    const body = async ({ Communicator, join, errorOf }) =>
      errorOf(join({ id: Communicator.createId({ native: true }), size: 2, timeout: 1500 }));
    expect(await ranksOn({ isFake: false })(1, body)).toEqual([
      { code: 'ERR_TIMEOUT', message: expect.stringContaining('NCCL had not connected all 2') },
    ]);
  });
});
