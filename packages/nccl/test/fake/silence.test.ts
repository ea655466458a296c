// Ranks that stop without a word. A stopped process stands for a machine that has gone down.
import { expect, test } from 'vitest';
import { freePort } from '../support/ports.js';
import { ranksOn } from '../support/ranks.js';

const ranks = ranksOn({ isFake: true });

test('ranks that fall silent on a network are lost, even while they are spoken to', async () => {
  const body = async ({ join, stream, rank, id, input, ints, read, errorOf, announce, hear }) => {
    const { readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
    const comm = await join({ id: `${id}@127.0.0.1:${input}` });
    const fileOf = (each) => `${process.env.TMPDIR}/pid ${each}`;
    writeFileSync(fileOf(rank), String(process.pid));
    announce(`ready ${rank}`);
    if (rank > 1) return hear('never');
    await hear('ready 2', 'ready 3');
    const signalBoth = (signal) => {
      for (const each of rank === 0 ? [2, 3] : [])
        process.kill(Number(readFileSync(fileOf(each))), signal);
    };
    signalBoth('SIGSTOP');
    try {
      const { code } = await errorOf(() => read(comm.allReduce(stream, ints(1))));
      return [code, (await comm.shrink()).parentRanks];
    } finally {
      signalBoth('SIGKILL');
    }
  };
  const outcomes = await ranks(4, body, {
    input: await freePort(),
    env: { CUDA_TS_DEBUG: '1', NODE_NO_WARNINGS: '1' },
  });
  expect(outcomes).toEqual([...Array(2).fill(['ERR_PEER_LOST', [0, 1]]), 'SIGKILL', 'SIGKILL']);
});

test('a rank whose device has faulted is lost, although its process lives on', async () => {
  const outcomes = await ranks(2, async (given) => {
    const { join, stream, rank, fake, ints, read, errorOf, announce, hear } = given;
    const comm = await join();
    if (rank === 1) {
      await hear('joined');
      fake.fault(0, 700);
      await errorOf(() => stream.done());
      return hear('went on');
    }
    announce('joined');
    const error = await errorOf(read(comm.allReduce(stream, ints(1))));
    const { size } = await comm.shrink();
    announce('went on');
    return [error.code, error.ranks, size];
  });
  expect(outcomes).toEqual([['ERR_PEER_LOST', [1], 1], null]);
});
