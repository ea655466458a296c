// However a rank goes, NCCL's communicator is freed and the process can end.
import { expect, test } from 'vitest';
import { ranksOn } from '../support/ranks.js';

const ranks = ranksOn({ isFake: true });

test('a program that only blocks frees what it closes, and can join again', async () => {
  const outcomes = await ranks(2, ({ Communicator, device, stream, id, rank, ints, fake }) => {
    const x = ints(1);
    for (let i = 0; i < 4; i++) {
      const comm = Communicator.joinSync(device, { id, rank, size: 2, timeout: 20_000 });
      comm.allReduce(stream, x);
      if (i % 2 === 0) stream.sync();
      comm.close();
      stream.sync();
      while (fake.live('nccl communicators') > 0);
    }
    return [...stream.downloadSync(x)];
  });
  expect(outcomes).toEqual([[16], [16]]);
});

test('a worker that ends with a failed communicator leaves none', async () => {
  const outcomes = await ranks(1, async (given) => {
    const { join, input, fake, sleep, startWorker, announce, hear } = given;
    if (input) {
      (await join()).abort();
      await sleep(input);
      announce(`aborted ${input}`);
      return hear('never');
    }
    for (const input of [1, 100]) {
      const { worker } = startWorker({ input });
      await hear(`aborted ${input}`);
      await worker.terminate();
    }
    while (fake.live('nccl communicators') > 0) await sleep(5);
    return 'freed';
  });
  expect(outcomes).toEqual(['freed']);
});

test('close() does not keep the process alive for other work', async () => {
  const outcomes = await ranks(1, async ({ join, stream, ints, fake }) => {
    const [comm, x] = [await join(), ints(1)];
    fake.hold(stream.handle);
    stream.fill(x, 2);
    comm.close();
    return 'ended';
  });
  expect(outcomes).toEqual(['ended']);
});

test('a stopped rank that is excluded holds up no exit, and the old graphs are refused', async () => {
  const body = async ({ join, stream, rank, ints, read, errorOf, announce, hear }) => {
    const { readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
    const [comm, x, file] = [await join(), ints(1), `${process.env.TMPDIR}/pid`];
    const graph = stream.capture((c) => void comm.allReduce(c, x)).instantiate();
    graph.launch(stream);
    await read(x);
    if (rank === 1) {
      writeFileSync(file, String(process.pid));
      announce('ready');
      return hear('never');
    }
    await hear('ready');
    const pid = Number(readFileSync(file));
    process.kill(pid, 'SIGSTOP');
    process.on('exit', () => process.kill(pid, 'SIGKILL'));
    const { size } = await comm.shrink({ exclude: [1] });
    return [size, (await errorOf(() => graph.launch(stream))).code];
  };
  expect(await ranks(2, body)).toEqual([[1, 'ERR_CLOSED'], 'SIGKILL']);
});
