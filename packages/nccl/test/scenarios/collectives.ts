// What each call gives, against plain JavaScript.
import { expect, test } from 'vitest';

const each = (size, make) => Array.from({ length: size }, (_, rank) => make(rank));

export function collectiveScenarios(ranks, { isFake }) {
  test.each([1, 2, 3, 4])('every collective gives its result on %i ranks', async (size) => {
    const outcomes = await ranks(size, async ({ join, stream, rank, size, ints, read }) => {
      const comm = await join();
      const root = size - 1;
      const pair = () => ints(rank + 1, -10 * rank);
      const whole = () => ints(...Array.from({ length: 2 * size }, (_, i) => 100 * rank + i));
      const [next, last] = [(rank + 1) % size, (rank + size - 1) % size];
      const collect = (target, { x, wide, into, spare }) => {
        const results = {
          into: comm.allReduce(target, x, { op: 'max', into }),
          broadcast: comm.broadcast(target, target.copy(x), { root }),
          reduce: comm.reduce(target, target.copy(x), { root, op: 'min' }),
          allGather: comm.allGather(target, x),
          reduceScatter: comm.reduceScatter(target, wide),
          allToAll: comm.allToAll(target, wide),
          gather: comm.gather(target, x, { root }),
          scatter: comm.scatter(target, wide, { root }),
          scatterInto: comm.scatter(target, rank === 0 ? wide : undefined, { into: spare }),
          ring: comm.group(() => {
            comm.send(target, x, next);
            return comm.recv(target, target.empty(2, 'int32'), last);
          }),
          allReduce: comm.allReduce(target, target.copy(x)),
        };
        comm.barrier(target);
        return results;
      };
      const arrays = () => ({ x: pair(), wide: whole(), into: pair(), spare: pair() });
      const readAll = async (results) => {
        const entries = Object.entries(results).map(async ([name, y]) => [name, await read(y)]);
        return Object.fromEntries(await Promise.all(entries));
      };
      const onStream = await readAll(collect(stream, arrays()));

      const inputs = arrays();
      let recorded;
      const graph = stream.capture((c) => void (recorded = collect(c, inputs))).instantiate();
      graph.launch(stream);
      for (const y of Object.values(recorded)) if (y) stream.fill(y, 77);
      graph.launch(stream);
      return { onStream, inGraph: await readAll(recorded), x: await read(inputs.x) };
    });

    const pair = (rank) => [rank + 1, 0 - 10 * rank];
    const part = (from, to) => [100 * from + 2 * to, 100 * from + 2 * to + 1];
    const sum = (rows) => rows.reduce((a, b) => a.map((value, i) => value + b[i]));
    const root = size - 1;
    const expected = (rank) => ({
      into: [size, 0],
      broadcast: pair(root),
      reduce: rank === root ? [1, 0 - 10 * root] : undefined,
      allGather: each(size, pair).flat(),
      reduceScatter: sum(each(size, (from) => part(from, rank))),
      allToAll: each(size, (from) => part(from, rank)).flat(),
      gather: rank === root ? each(size, pair).flat() : undefined,
      scatter: part(root, rank),
      scatterInto: part(0, rank),
      ring: pair((rank + size - 1) % size),
      allReduce: sum(each(size, pair)),
    });
    expect(outcomes).toEqual(
      each(size, (rank) => ({ onStream: expected(rank), inGraph: expected(rank), x: pair(rank) })),
    );
  });

  test('every dtype is combined by every op that suits it', async () => {
    const numbers = ['int8', 'uint8', 'int32', 'uint32', 'int64', 'uint64', 'float32', 'float64'];
    const dtypes = isFake ? numbers : [...numbers, 'float16', 'bfloat16'];
    const body = async ({ join, stream, rank, input, core }) => {
      const comm = await join();
      const combine = async (values, dtype, op) => {
        const x = comm.allReduce(stream, await stream.upload(values, { dtype }), { op });
        const host = core.StridedMemoryView.from(new ArrayBuffer(x.byteLength), { dtype });
        await stream.download(x, { into: host });
        return values.map((_, i) => host.get(i));
      };
      const results = {};
      for (const dtype of input) {
        for (const op of ['sum', 'prod', 'min', 'max', 'avg']) {
          results[`${dtype} ${op}`] = (await combine([2 + 4 * rank, 7], dtype, op)).map(Number);
        }
      }
      results.bool = await combine([rank === 0, false, true], 'bool', 'max');
      results.complex = await combine([{ re: rank, im: 2 }], 'complex128', 'avg');
      results.vector = await combine([[rank, 2, 3]], 'float32x3', 'sum');
      return results;
    };
    const byOp = { sum: [8, 14], prod: [12, 49], min: [2, 7], max: [6, 7], avg: [4, 7] };
    const expected = {
      ...Object.fromEntries(
        dtypes.flatMap((dtype) => Object.keys(byOp).map((op) => [`${dtype} ${op}`, byOp[op]])),
      ),
      bool: [true, false, true],
      complex: [{ re: 0.5, im: 2 }],
      vector: [[1, 4, 6]],
    };
    expect(await ranks(2, body, { input: dtypes })).toEqual([expected, expected]);
  });

  test('shapes, parts in place, structs, empty arrays and a large one', async () => {
    const outcomes = await ranks(2, async ({ join, stream, rank, ints, read, core }) => {
      const comm = await join();
      const all = stream.zeros([2, 3], 'int32');
      stream.fill(all.slice(rank), rank + 5);
      comm.allGather(stream, all.slice(rank), { into: all });
      const sums = ints(1, 2, 3, 4).reshape([2, 2]);
      const part = comm.reduceScatter(stream, sums, { into: sums.slice(rank) });
      const dtype = core.struct({ id: 'int16', weight: 'float64' });
      const structs = comm.allGather(
        stream,
        await stream.upload([{ id: rank, weight: 0.5 }], { dtype }),
      );
      const length = 2 ** 22 + 3;
      const large = await stream.upload(Int32Array.from({ length }, (_, i) => i + rank));
      const summed = await stream.download(comm.allReduce(stream, large));
      return {
        all: await read(all),
        part: await read(part),
        shapes: [comm.allGather(stream, all), comm.reduceScatter(stream, all)].map((y) => y.shape),
        scalars: await read(comm.allGather(stream, ints(rank).reshape([]))),
        struct: (await stream.download(structs)).get(1),
        empty: await read(comm.allReduce(stream, comm.allGather(stream, ints()))),
        isLargeRight: summed.every((value, i) => value === 2 * i + 1),
      };
    });
    expect(outcomes).toEqual(
      each(2, (rank) => ({
        all: [5, 5, 5, 6, 6, 6],
        part: rank === 0 ? [2, 4] : [6, 8],
        shapes: [
          [4, 3],
          [1, 3],
        ],
        scalars: [0, 1],
        struct: { id: 1, weight: 0.5 },
        empty: [],
        isLargeRight: true,
      })),
    );
  });

  test('work is ordered with other streams, and outlasts arrays that are closed', async () => {
    const outcomes = await ranks(
      2,
      async ({ join, device, stream, rank, read, announce, hear }) => {
        const comm = await join();
        const [a, b] = [device.createStream(), device.createStream()];
        // Rank 0's streams are held up, since rank 1 comes only when they have all their work.
        if (rank === 1) await hear('queued');
        const [x, y] = [stream.zeros(4, 'int32'), stream.zeros(4, 'int32')];
        stream.fill(x, rank + 1);
        comm.allReduce(a, x);
        comm.group(() => {
          comm.allReduce(b, x, { into: y });
          comm.barrier(a);
        });
        x.close();
        comm.close();
        announce('queued');
        return read(y);
      },
    );
    expect(outcomes).toEqual(each(2, () => [6, 6, 6, 6]));
  });

  test('no first call of any kind or size waits for another rank', async () => {
    const outcomes = await ranks(3, async ({ join, stream, rank, isFake, announce, hear }) => {
      const comm = await join();
      const lengths = isFake ? [3] : [3, 3 << 8, 3 << 14, 3 << 18, 3 << 23];
      const arrays = lengths.map((length) => [0, 1].map(() => stream.zeros(length, 'float32')));
      await stream.done();
      if (rank > 0) await hear(`queued ${rank - 1}`);
      for (const [x, into] of arrays) {
        const third = into.slice({ stop: x.size / 3 });
        for (const name of ['allReduce', 'broadcast', 'reduce', 'allToAll']) {
          comm[name](stream, x, { into });
        }
        comm.reduceScatter(stream, x, { into: third });
        comm.scatter(stream, x, { into: third });
        comm.allGather(stream, third, { into: x });
        comm.gather(stream, third, { into: x });
        comm.group(() => {
          comm.send(stream, x, (rank + 1) % 3);
          comm.recv(stream, into, (rank + 2) % 3);
        });
      }
      announce(`queued ${rank}`);
      await stream.done();
      return 'done';
    });
    expect(outcomes).toEqual(['done', 'done', 'done']);
  });

  test('closing one communicator holds up no launch behind the call of another', async () => {
    const outcomes = await ranks(2, async (given) => {
      const { join, device, stream, rank, ints, read, sleep, announce, hear } = given;
      const comm = await join();
      const [spare, other, x, y] = [await comm.split(0), device.createStream(), ints(1), ints(0)];
      if (rank === 1) await hear('launched');
      comm.allReduce(stream, x);
      spare.close();
      for (let i = 0; rank === 0 && i < 20; i++) await sleep(50, other.fill(y, i));
      announce('launched');
      return read(x);
    });
    expect(outcomes).toEqual([[2], [2]]);
  });

  test('a barrier holds a stream until the last rank has come', async () => {
    const outcomes = await ranks(2, async ({ join, stream, rank, sleep, announce, hear }) => {
      const comm = await join();
      if (rank === 1) await hear('looked');
      comm.barrier(stream);
      const done = stream.done().then(() => 'passed');
      const early = rank === 0 && (await Promise.race([done, sleep(200, 'held')]));
      announce('looked');
      return [early, await done];
    });
    expect(outcomes).toEqual([
      ['held', 'passed'],
      [false, 'passed'],
    ]);
  });

  test('split makes communicators by color and key, beside their parent', async () => {
    const outcomes = await ranks(4, async ({ join, stream, rank, ints, read }) => {
      const comm = await join();
      const half = await comm.split(rank % 2, { key: -rank });
      const some = comm.splitSync(rank === 0 ? null : 5);
      const gather = (each) => each && read(each.allGather(stream, ints(rank)));
      const all = await gather(comm);
      comm.close();
      const alone = await half.split(half.rank);
      const place = [half.rank, half.size, half.parentRanks];
      return [all, place, await gather(half), await gather(some), await gather(alone)];
    });
    expect(outcomes).toEqual(
      each(4, (rank) => {
        const half = [(rank % 2) + 2, rank % 2];
        const some = rank === 0 ? null : [1, 2, 3];
        return [[0, 1, 2, 3], [half.indexOf(rank), 2, half], half, some, [rank]];
      }),
    );
  });
}
