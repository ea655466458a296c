// One of our two ranks in suites/nccl.ts. Its arguments are its rank, two counts and the id.
import { Device, type DeviceArray } from '@cuda-ts/core';
import { Communicator } from '@cuda-ts/nccl';
import { type Cases, serve, timed } from './serve.js';

const [rank = 0, smallCount = 0, largeCount = 0] = process.argv.slice(2, 5).map(Number);
const device = Device.get();
const stream = device.createStream();
const floats = (count: number): DeviceArray<'float32'> => stream.empty(count, 'float32');
const [own, small, large] = [floats(smallCount), floats(smallCount), floats(largeCount)];
stream.fill(own, rank + 1);

interface Team {
  readonly comm: Communicator;
  readonly peer: number;
  readonly gathered: DeviceArray<'float32'>;
}

async function join(id: string, rank: number, size: number): Promise<Team> {
  const comm = await Communicator.join(device, { id, rank, size, timeout: 60_000 });
  return { comm, peer: size - 1 - rank, gathered: floats(size * smallCount) };
}

const pair = await join(process.argv[5] ?? '', rank, 2);
const alone = await join(Communicator.createId(), 0, 1);

interface Work {
  readonly run: (team: Team, calls: number) => void | Promise<void>;
  readonly result: DeviceArray<'float32'>;
  /** What the result is filled with before a batch. */
  readonly first: number;
  /** After so many calls, the result consists of equal parts that are filled with these. */
  readonly expected: (calls: number) => number[];
}

function holds(array: DeviceArray<'float32'>, parts: readonly number[]): boolean {
  const length = array.size / parts.length;
  return stream.downloadSync(array).every((value, i) => value === parts[Math.floor(i / length)]);
}

function caseOf({ run, result, first, expected }: Work): Cases[string] {
  return async (calls) => {
    // These untimed calls warm the processor's caches, and bring ranks that wait into step.
    const lead = Math.ceil(calls / 10);
    const measure = timed(
      () => run(pair, calls),
      () => {
        // As C does. After a sleep in place of this, the next batch would find the processor cold.
        stream.sync();
        return holds(result, expected(lead + calls)) ? calls : 0;
      },
    );
    try {
      stream.fill(result, first);
      stream.sync();
      await run(pair, lead);
      return await measure(calls);
    } catch (error) {
      // The other rank would wait for ever for the calls that are missing.
      pair.comm.abort();
      throw error;
    }
  };
}

/**
 * V8 needs thousands of calls, which would take a minute between ranks that share a GPU. Some come
 * before every batch, since a real batch can make V8 discard what it has optimized.
 */
function warmedAlone(work: Work): Cases[string] {
  const measure = caseOf(work);
  return async (calls) => {
    for (let round = 0; round < 10; round++) {
      for (let i = 0; i < 10; i++) await work.run(alone, calls);
      stream.sync();
    }
    return measure(calls);
  };
}

/** The first call makes 1 + 2 and each other doubles that, so the result counts the calls. */
const sums = { first: rank + 1, expected: (calls: number) => [3 * 2 ** (calls - 1)] };

await serve({
  allReduce: warmedAlone({
    run({ comm }, calls) {
      for (let i = 0; i < calls; i++) comm.allReduce(stream, small);
    },
    result: small,
    ...sums,
  }),
  sendRecv: warmedAlone({
    run({ comm, peer }, calls) {
      for (let i = 0; i < calls; i++) {
        comm.group(() => {
          comm.send(stream, own, peer);
          comm.recv(stream, small, peer);
        });
      }
    },
    result: small,
    first: 0,
    expected: () => [pair.peer + 1],
  }),
  allGather: warmedAlone({
    run({ comm, gathered }, calls) {
      for (let i = 0; i < calls; i++) comm.allGather(stream, own, { into: gathered });
    },
    result: pair.gathered,
    first: 0,
    expected: () => [1, 2],
  }),
  allReduceAndWait: caseOf({
    async run({ comm }, calls) {
      for (let i = 0; i < calls; i++) {
        comm.allReduce(stream, large);
        await stream.done();
      }
    },
    result: large,
    ...sums,
  }),
});
