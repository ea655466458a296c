// Debug mode's comparison of the ranks' calls.
import { expect, test } from 'vitest';

const env = { CUDA_TS_DEBUG: '1' };

export function debugScenarios(ranks) {
  test('ranks that disagree are all told what each has called', async () => {
    const body = async ({ join, stream, rank, ints, errorOf }) => {
      let comm = await join();
      const isOdd = rank === 1;
      const [two, three] = [ints(1, 2), ints(1, 2, 3)];
      const floats = stream.zeros(2, 'float32');
      const mistakes = [
        () => comm.allReduce(stream, isOdd ? three : two),
        () => comm.allReduce(stream, isOdd ? floats : two),
        () => comm.allReduce(stream, two, { op: isOdd ? 'max' : 'sum' }),
        () => (isOdd ? comm.broadcast(stream, two) : comm.allReduce(stream, two)),
        () => comm.broadcast(stream, two, { root: rank }),
        () => (isOdd ? comm.recv(stream, three, 0) : comm.send(stream, two, 1)),
        () => comm.send(stream, two, 1 - rank),
        () => {
          const definition = stream.capture((c) => void comm.allReduce(c, isOdd ? floats : two));
          const graph = definition.instantiate();
          try {
            graph.launch(stream);
          } finally {
            for (const each of [graph, definition]) each.close();
          }
        },
      ];
      const messages = [];
      for (const mistake of mistakes) {
        const { code, message } = await errorOf(mistake);
        messages.push(`${code} ${message}`);
        comm = await comm.shrink();
      }
      return messages;
    };
    const sum = 'allReduce of 2 int32 (op sum)';
    const expected = [
      [sum, 'allReduce of 3 int32 (op sum)'],
      [sum, 'allReduce of 2 float32 (op sum)'],
      [sum, 'allReduce of 2 int32 (op max)'],
      [sum, 'broadcast of 2 int32 (root 0)'],
      ['broadcast of 2 int32 (root 0)', 'broadcast of 2 int32 (root 1)'],
      ['send of 2 int32 to rank 1', 'recv of 3 int32 from rank 0'],
      ['send of 2 int32 to rank 1', 'send of 2 int32 to rank 0'],
      [sum, 'allReduce of 2 float32 (op sum)'],
    ].map(
      ([first, second]) =>
        `ERR_RANKS_DISAGREE The ranks disagree: rank 0 has called ${first}, but rank 1 has called ${second}`,
    );
    expect(await ranks(2, body, { env })).toEqual([expected, expected]);
  });

  test.each([
    ['all ranks', env],
    ['one rank', (rank) => (rank === 1 ? env : {})],
  ])('ranks that agree run as usual, with %s in debug mode', async (_, own) => {
    const body = async ({ join, stream, rank, ints, read }) => {
      const comm = await join();
      const [x, y] = [ints(rank), ints(0)];
      const shift = (target) => {
        const calls = [
          () => comm.send(target, x, (rank + 1) % 3),
          () => comm.recv(target, y, (rank + 2) % 3),
        ];
        comm.group(() => (rank === 1 ? calls.reverse() : calls).forEach((call) => call()));
        comm.allReduce(target, x);
      };
      shift(stream);
      const graph = stream.capture(shift).instantiate();
      for (let i = 0; i < 2; i++) graph.launch(stream);
      return [await read(x), await read(y)];
    };
    expect(await ranks(3, body, { env: own })).toEqual(Array(3).fill([[27], [9]]));
  });
}
