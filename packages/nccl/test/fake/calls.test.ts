// What calls refuse, and what becomes of NCCL's own errors.
import { inspect } from 'node:util';
import { ncclResult_t } from '@cuda-ts/bindings/nccl';
import { StridedMemoryView } from '@cuda-ts/core';
import { expect, onTestFinished, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { rejectionOf, thrownBy } from '../../../../test/support.js';
import { closing, fake, fakeNccl, joinAll, newStream, until } from './machine.js';

const kernelCount = () => fake.takeCalls().filter((call) => call === 'ncclKernel').length;

test('misuse throws, queues nothing, and leaves the communicator whole', async () => {
  const [comm, peer] = await joinAll(2);
  const [s, other] = [newStream(), newStream()];
  const [x, three, six] = [4, 3, 6].map((length) => s.zeros(length, 'int32'));
  const of = (dtype) => s.zeros(4, dtype);
  const closed = of('int32');
  closed.close();
  const readonly = StridedMemoryView.from(x, { readonly: true });
  const part = (start, stop) => six.slice({ start, stop });
  const misuses = {
    ERR_INVALID_ARG_TYPE: [
      () => comm.allReduce(x),
      () => comm.allReduce(s, new Int32Array(4)),
      () => comm.allReduce(s, x, 'sum'),
      () => comm.send(s, x),
      () => comm.scatter(s, undefined, { root: 1 }),
      () => comm.scatter(s, undefined, { into: x }),
      () => comm.group(async () => comm.barrier(s)),
      () => comm.group(),
    ],
    ERR_INVALID_ARG_VALUE: [
      () => comm.allReduce(s, x, { op: 'mean' }),
      () => comm.allReduce(s, of('int16')),
      () => comm.allReduce(s, of('bool')),
      () => comm.allReduce(s, of('complex64'), { op: 'prod' }),
      () => comm.allReduce(s, x, { into: three }),
      () => comm.allReduce(s, x, { into: of('float32') }),
      () => comm.allReduce(s, part(0, 4), { into: part(1, 5) }),
      () => comm.allGather(s, x, { into: six }),
      () => comm.allGather(s, part(3, 6), { into: six }),
      () => comm.gather(s, three, { into: x }),
      () => comm.reduceScatter(s, three),
      () => comm.reduceScatter(s, six, { into: part(3, 6) }),
      () => comm.scatter(s, six.reshape([3, 2])),
      () => comm.allToAll(s, three),
      () => comm.allToAll(s, x, { into: x }),
      () => comm.send(s, x, 0),
      () => comm.group(() => (comm.send(s, x, 0), comm.recv(s, three, 0))),
      () => s.capture((c) => comm.group(() => (comm.barrier(c), comm.barrier(other)))),
    ],
    ERR_NOT_CONTIGUOUS: [
      () => comm.allReduce(s, six.slice({ step: 2 })),
      () => comm.broadcast(s, x.reshape([2, 2]).permute([1, 0])),
    ],
    ERR_OUT_OF_RANGE: [() => comm.broadcast(s, x, { root: 2 }), () => comm.recv(s, x, -1)],
    ERR_READ_ONLY: [() => comm.allReduce(s, readonly), () => comm.recv(s, readonly, 1)],
    ERR_WRONG_DEVICE: [() => comm.barrier(newStream(1))],
    ERR_UNSUPPORTED_OPTION: [() => comm.allGather(s, x, { op: 'sum' })],
    ERR_CLOSED: [
      () => comm.allReduce(s, closed),
      () => comm.group(() => (comm.barrier(s), comm.allReduce(s, of('int32')).close())),
    ],
  };
  kernelCount();
  for (const [code, calls] of Object.entries(misuses)) {
    const name = code === 'ERR_OUT_OF_RANGE' ? 'RangeError' : 'TypeError';
    for (const call of calls) expect(thrownBy(call), String(call)).toMatchObject({ code, name });
  }
  expect(() => comm.group(() => (comm.barrier(s), JSON.parse('{')))).toThrow(SyntaxError);
  expect(kernelCount()).toBe(0);

  // The counts of the two still agree, or this would fail when the peer leaves.
  const sum = comm.allReduce(s, s.uploadSync(Int32Array.of(1)));
  peer.allReduce(other, other.uploadSync(Int32Array.of(2)));
  await other.done();
  peer.close();
  await until(() => expect(fake.live('nccl communicators')).toBe(1));
  expect([...(await s.download(sum))]).toEqual([3]);
  expect(inspect(comm)).toBe('Communicator (rank 0 of 2, device 0)');
  comm.close();
  expect(thrownBy(() => comm.barrier(s)).code).toBe('ERR_CLOSED');
});

test('groups nest, and an inner one that throws leaves the rest', async () => {
  const [comm] = await joinAll(1);
  const s = newStream();
  const [x, y] = [1, 2].map((value) => s.uploadSync(Int32Array.of(value)));
  kernelCount();
  comm.group(() => {
    comm.group(() => comm.send(s, x, 0));
    thrownBy(() => comm.group(() => (comm.send(s, y, 0), JSON.parse('{'))));
    comm.recv(s, y, 0);
    expect(kernelCount()).toBe(0);
  });
  expect([...(await s.download(y)), kernelCount()]).toEqual([1, 1]);
});

test('a large group can alternate between streams', async () => {
  const comms = await joinAll(2);
  const lasts = comms.map((comm) => {
    const [a, b] = [newStream(), newStream()];
    const [x, y] = [a.uploadSync(Int32Array.of(comm.rank + 5)), b.zeros(1, 'int32')];
    comm.group(() => {
      for (let i = 0; i < 1000; i++) {
        comm.send(a, x, 1 - comm.rank);
        comm.recv(b, y, 1 - comm.rank);
      }
    });
    return b.download(y);
  });
  expect((await Promise.all(lasts)).map(([last]) => last)).toEqual([6, 5]);
});

test('queued work and a graph keep a communicator that is closed', async () => {
  const [comm] = await joinAll(1);
  const s = newStream();
  const x = s.uploadSync(Int32Array.of(4));
  const definition = s.capture((c) => void comm.allReduce(c, x));
  const graph = definition.instantiate();
  {
    using _ = holding(s);
    comm.allReduce(s, x);
    comm.close();
  }
  await s.done();
  graph.launch(s);
  expect([...(await s.download(x)), fake.live('nccl communicators')]).toEqual([4, 1]);
  for (const each of [graph, definition]) each.close();
});

test('a call that NCCL refuses throws, and ends the communicator for all', async () => {
  const [comm, peer] = await joinAll(2);
  const [s, other] = [newStream(), newStream()];
  peer.barrier(other);
  fakeNccl.refuseNextCall(ncclResult_t.ncclInvalidUsage);
  const error = thrownBy(() => comm.barrier(s));
  expect(error).toMatchObject({
    code: 'ncclInvalidUsage',
    message: expect.stringMatching(/a warning of the fake/),
  });
  expect((await rejectionOf(s.done())).code).toBe('ncclInvalidUsage');
  expect(await rejectionOf(other.done())).toMatchObject({ code: 'ERR_PEER_LOST', ranks: [0] });
  const again = await Promise.all([comm, peer].map((each) => closing(each.shrink())));
  expect(again.map(({ size }) => size)).toEqual([2, 2]);
});

test.each([
  ['ncclRemoteError', 'ERR_PEER_LOST'],
  ['ncclSystemError', 'ncclSystemError'],
])("%s in NCCL's own thread rejects waits with %s", async (status, code) => {
  const [comm] = await joinAll(1);
  const s = newStream();
  using _ = holding(s);
  comm.barrier(s);
  fakeNccl.setAsyncError(ncclResult_t[status]);
  onTestFinished(() => fakeNccl.setAsyncError(0));
  const error = await rejectionOf(s.done());
  expect(error.code).toBe(code);
  expect(comm.signal.reason).toBe(error);
});
