// Several ranks in one process.
import { expect, test } from 'vitest';

/** `envOf` gives what such a process needs. */
export function threadScenarios(ranks, envOf = () => ({})) {
  test('workers are ranks, and one that is terminated is lost', async () => {
    const body = async ({
      join,
      stream,
      rank,
      size,
      ints,
      read,
      errorOf,
      startWorker,
      announce,
      hear,
    }) => {
      if (size === 1) {
        const [first, second] = [0, 1].map((rank) => startWorker({ rank, size: 2 }));
        await hear('queued', 'summed 1');
        await second.worker.terminate();
        return first.result;
      }
      let comm = await join();
      const sum = await read(comm.allReduce(stream, ints(rank + 1)));
      announce(`summed ${rank}`);
      if (rank === 1) return hear('never');
      comm.allReduce(stream, ints(1));
      announce('queued');
      const { code } = await errorOf(stream.done());
      comm = await comm.shrink();
      return [sum, code, await read(comm.allReduce(stream, ints(5)))];
    };
    expect(await ranks(1, body, { env: envOf() })).toEqual([[[3], 'ERR_PEER_LOST', [5]]]);
  });

  test.each(['0', '1'])('one thread drives two ranks, with CUDA_TS_DEBUG=%s', async (debug) => {
    const body = async ({ Communicator, core, id }) => {
      const devices = [0, 1].map((rank) => core.Device.get(rank % core.Device.count()));
      const comms = await Promise.all(
        devices.map((device, rank) => Communicator.join(device, { id, rank, size: 2 })),
      );
      const streams = devices.map((device) => device.createStream());
      const [xs, ys] = [0, 0].map(() =>
        streams.map((each, i) => each.uploadSync(Int32Array.of(i + 1))),
      );
      Communicator.group(() => {
        comms[0].send(streams[0], ys[0], 1);
        comms[1].recv(streams[1], ys[1], 0);
      });
      Communicator.group(() => comms.forEach((comm, i) => comm.allReduce(streams[i], xs[i])));
      return streams.map((each, i) => [...each.downloadSync(xs[i]), ...each.downloadSync(ys[i])]);
    };
    expect(await ranks(1, body, { env: { ...envOf(), CUDA_TS_DEBUG: debug } })).toEqual([
      [
        [3, 1],
        [3, 1],
      ],
    ]);
  });
}
