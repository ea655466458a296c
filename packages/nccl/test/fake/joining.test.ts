import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { Communicator } from '@cuda-ts/nccl';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isPending, rejectionOf, seeded, thrownBy } from '../../../../test/support.js';
import { freePort, serve } from '../support/ports.js';
import { closing, device, fakeNccl, join, joinAll, newStream, until } from './machine.js';

const idAt = (port) => Communicator.createId({ address: `127.0.0.1:${port}` });

/** Connects once something listens. */
const reach = (port) =>
  until(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    onTestFinished(() => void socket.destroy());
    return socket.on('error', () => undefined).resume();
  });

const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

describe.each([
  ['a local socket', () => Communicator.createId()],
  ['a port', async () => idAt(await freePort())],
])('at %s', (_, newId) => {
  test('ranks join in any order, and reduce', async () => {
    const id = await newId();
    const pending = [3, 1, 0, 2].map((rank) => join({ id: ` ${id}\r\n`, rank, size: 4 }));
    const comms = await Promise.all(pending);
    expect(comms.map(({ rank, size }) => `${rank}/${size}`)).toEqual(['3/4', '1/4', '0/4', '2/4']);
    const sums = comms.map((comm) => {
      const stream = newStream();
      return stream.download(comm.allReduce(stream, stream.uploadSync(Int32Array.of(comm.rank))));
    });
    expect((await Promise.all(sums)).map(([sum]) => sum)).toEqual([6, 6, 6, 6]);
  });

  test('a rank that comes twice, or differs, is refused and harms nobody', async () => {
    const id = await newId();
    const as = (rank, more) => join({ id, rank, size: 3, ...more });
    const first = as(0);
    const twins = [as(1), as(1)];
    const refusals = [await Promise.any(twins.map((twin) => rejectionOf(twin)))];
    for (const more of [{ size: 4 }, { connect: 'collectives' }]) {
      refusals.push(await rejectionOf(as(2, more)));
    }
    refusals.push(await rejectionOf(as(0)));
    await Promise.all([first, Promise.any(twins), as(2)]);
    refusals.push(await rejectionOf(as(2)));
    expect(refusals).toMatchObject(
      [
        'Rank 1 has already joined',
        'Rank 2 came with size 4, but rank 0 has size 3',
        "Rank 2 came with connect 'collectives', but rank 0 has 'all'",
        'Rank 0 has already joined',
        'Rank 2 has already joined',
      ].map((text) => failure('ERR_JOIN_REFUSED', text)),
    );
  });

  test('a timeout says who is missing', async () => {
    const id = await newId();
    const alone = await rejectionOf(join({ id, rank: 1, size: 2, timeout: 300 }));
    expect(alone).toMatchObject(failure('ERR_TIMEOUT', 'Rank 0 could not be reached'));
    const waiting = rejectionOf(join({ id, rank: 2, size: 4 }));
    const first = rejectionOf(join({ id, rank: 0, size: 4, timeout: 1500 }));
    const expected = failure('ERR_TIMEOUT', 'ranks 1, 3 did not come');
    expect(await Promise.all([first, waiting])).toMatchObject([expected, expected]);
  });

  test('an abort rejects with its reason, and the rank can come again', async () => {
    const id = await newId();
    for (const rank of [0, 1]) {
      const signal = AbortSignal.timeout(100);
      expect(await rejectionOf(join({ id, rank, size: 2, signal }))).toBe(signal.reason);
    }
    const comms = await Promise.all([0, 1].map((rank) => join({ id, rank, size: 2 })));
    expect(comms.map(({ rank }) => rank)).toEqual([0, 1]);
  });

  test('ranks that have closed, with work queued, can meet there again at once', async () => {
    const id = await newId();
    const thrice = async (rank) => {
      const stream = newStream();
      for (let i = 0; i < 2; i++) {
        const comm = await join({ id, rank, size: 3 });
        comm.barrier(stream);
        comm.close();
      }
      return (await join({ id, rank, size: 3 })).rank;
    };
    expect(await Promise.all([0, 1, 2].map(thrice))).toEqual([0, 1, 2]);
  });
});

describe('the port of rank 0', () => {
  test('is only on the address that is named', async () => {
    const port = await freePort();
    const id = idAt(port);
    const first = join({ id, rank: 0, size: 2 });
    await reach(port);
    const hex = port.toString(16).toUpperCase().padStart(4, '0');
    const listening = readFileSync('/proc/net/tcp', 'utf8').match(
      RegExp(`\\w+:${hex} \\S+ 0A`, 'g'),
    );
    expect(listening).toEqual([`0100007F:${hex} 00000000:0000 0A`]);
    await Promise.all([first, join({ id, rank: 1, size: 2 })]);
  });

  test('outlives junk, floods, silence and a wrong secret', async () => {
    const port = await freePort();
    const id = idAt(port);
    const first = join({ id, rank: 0, size: 2 });
    const lines = fc.sample(fc.oneof(fc.json(), fc.string()), { ...seeded, numRuns: 40 });
    const junk = [
      ...lines.map((line) => `${line}\n`),
      'GET / HTTP/1.1\r\n\r\n',
      '{"nonce":"a","proof":"é"}\n{"rank":1,"size":2}\n',
      Buffer.alloc(1 << 24, 'x'),
      Buffer.alloc(4096, 0xff),
    ];
    for (const bytes of junk) {
      const socket = await reach(port);
      socket.write(bytes);
      await new Promise((resolve) => socket.on('close', resolve));
    }
    await Promise.all([1, 2, 3].map(() => reach(port)));
    const stranger = await rejectionOf(join({ id: idAt(port), rank: 1, size: 2 }));
    expect(stranger).toMatchObject(failure('ERR_JOIN_REFUSED', 'has another secret'));
    expect(await isPending(first)).toBe(true);
    await Promise.all([first, join({ id, rank: 1, size: 2 })]);
  });

  test("may be somebody else's, who is then sent nothing", async () => {
    let received = '';
    const server = await serve((socket) => {
      socket.on('error', () => undefined).on('data', (bytes) => (received += bytes));
      socket.write('SSH-2.0\r\n');
    });
    const id = idAt(server.address().port);
    const errors = [0, 1].map((rank) => rejectionOf(join({ id, rank, size: 2, timeout: 1000 })));
    expect(await Promise.all(errors)).toMatchObject([
      failure('ERR_JOIN_REFUSED', 'which is in use'),
      failure('ERR_TIMEOUT', 'Something other than rank 0'),
    ]);
    expect(received).toBe('');
  });
});

test('fromEnvironment takes the device of the local rank', async () => {
  const variables = { WORLD_SIZE: '2', LOCAL_WORLD_SIZE: '2', MASTER_PORT: String(process.pid) };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const pending = ['1', '0'].map((rank) => {
    for (const name of ['RANK', 'LOCAL_RANK']) vi.stubEnv(name, rank);
    return closing(Communicator.fromEnvironment());
  });
  const comms = await Promise.all(pending);
  expect(comms.map((comm) => `${comm.rank} on ${comm.device.ordinal}`)).toEqual([
    '1 on 1',
    '0 on 0',
  ]);
});

test("NCCL's own id joins with no rendezvous, can time out, and cannot be split", async () => {
  const [id, unused] = [0, 1].map(() => Communicator.createId({ native: true }));
  expect(id).toMatch(/^[\da-f]{256}$/);
  const [comm] = await Promise.all([0, 1].map((rank) => join({ id, rank, size: 2 })));
  for (const pending of [comm.split(0), comm.shrink()]) {
    expect(await rejectionOf(pending)).toMatchObject(failure('ERR_NOT_SUPPORTED', 'native id'));
  }
  expect(await rejectionOf(join({ id: unused, rank: 0, size: 2, timeout: 200 }))).toMatchObject(
    failure('ERR_TIMEOUT', 'NCCL had not connected all 2 ranks'),
  );
});

test('a split or a shrink that a rank does not call times out, and one that it has left fails', async () => {
  const [first, second, third] = await joinAll(3);
  const split = await rejectionOf(first.split(0, { timeout: 100 }));
  expect(split).toMatchObject(failure('ERR_TIMEOUT', 'not called by ranks 1, 2'));
  const late = await Promise.all([second, third].map((comm) => rejectionOf(comm.split(0))));
  expect(late).toMatchObject(Array(2).fill(failure('ERR_PEER_LOST', 'Rank 0 has given up')));

  expect((await rejectionOf(first.shrink({ timeout: 100 }))).code).toBe('ERR_TIMEOUT');
  const left = await rejectionOf(second.split(0, { timeout: 500 }));
  expect(left.code).toMatch(/ERR_PEER_LOST|ERR_TIMEOUT/);
  const smaller = await Promise.all([second, third].map((comm) => closing(comm.shrink())));
  expect(smaller.map(({ parentRanks }) => parentRanks)).toEqual(Array(2).fill([1, 2]));
});

test('an NCCL that is too old is named', async () => {
  fakeNccl.setVersion(22605);
  onTestFinished(() => fakeNccl.setVersion(22803));
  expect(await rejectionOf(joinAll(1))).toMatchObject(failure('ERR_NOT_SUPPORTED', 'found 2.26'));
});

test('bad arguments reject', async () => {
  const good = { id: Communicator.createId(), rank: 0, size: 1 };
  const bad = [
    [{ id: undefined }, 'ERR_INVALID_ARG_TYPE'],
    [{ id: 'abc' }, 'ERR_INVALID_ARG_VALUE'],
    [{ id: `${good.id}@host` }, 'ERR_INVALID_ARG_VALUE'],
    [{ rank: 1 }, 'ERR_OUT_OF_RANGE'],
    [{ rank: '0' }, 'ERR_INVALID_ARG_TYPE'],
    [{ size: 1025 }, 'ERR_OUT_OF_RANGE'],
    [{ timeout: 0 }, 'ERR_OUT_OF_RANGE'],
    [{ connect: 'none' }, 'ERR_INVALID_ARG_VALUE'],
    [{ worldSize: 1 }, 'ERR_UNSUPPORTED_OPTION'],
  ];
  for (const [change, code] of bad) {
    expect((await rejectionOf(join({ ...good, ...change }))).code).toBe(code);
    expect(thrownBy(() => Communicator.joinSync(device, { ...good, ...change })).code).toBe(code);
  }
  expect((await rejectionOf(Communicator.join(0, good))).code).toBe('ERR_INVALID_ARG_TYPE');
  for (const address of ['host', 'host:0', 'host:65536', 'a b:1', '::1:80']) {
    expect(thrownBy(() => Communicator.createId({ address })).code).toBe('ERR_INVALID_ARG_VALUE');
  }
  expect(thrownBy(() => new Communicator()).code).toBe('ERR_INVALID_ARG_TYPE');
});
