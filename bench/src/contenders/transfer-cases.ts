// The cases of suites/transfers.ts, for whichever library in Node does the copies.
import { type Cases, timed } from './serve.js';

export const requestSize = 1024;

export interface Copier<Memory> {
  /** The first values of one large array on the device. */
  data(size: number): Memory;
  /** These make all the calls, each of which is waited for. */
  upload(calls: number, from: Uint32Array, to: Memory): unknown;
  download(calls: number, from: Memory, to: Uint32Array): unknown;
  /** Gives each input, plus one. */
  request(inputs: readonly Uint32Array[]): Uint32Array[] | Promise<Uint32Array[]>;
  help(name: string, ...args: (Memory | number)[]): void;
  count(): number;
}

function countsFrom(values: Uint32Array, first: number): boolean {
  for (let i = 0; i < values.length; i += 251) if (values[i] !== first + i) return false;
  return values.at(-1) === first + values.length - 1;
}

export function transferCases<Memory>(copier: Copier<Memory>, sizes: readonly number[]): Cases {
  const host = new Uint32Array(Math.max(...sizes));
  for (let i = 0; i < host.length; i++) host[i] = i;
  const back = new Uint32Array(host.length);
  const cases: Cases = {};
  let stamp = 0;
  for (const size of sizes) {
    const [data, from, to] = [copier.data(size), host.subarray(0, size), back.subarray(0, size)];
    // Before each batch the device gets values that no earlier one can have left anywhere.
    const stamped =
      (batch: Cases[string]): Cases[string] =>
      (calls) => {
        copier.help('fill', data, size, ++stamp);
        copier.count();
        return batch(calls);
      };
    const arrived = (calls: number): number => {
      copier.help('check', data, size, 0);
      return calls * copier.count();
    };
    const cameBack = (calls: number): number => (countsFrom(to, stamp) ? calls : 0);
    cases[`upload${4 * size}`] = stamped(
      timed((calls) => copier.upload(calls, from, data), arrived),
    );
    cases[`download${4 * size}`] = stamped(
      timed((calls) => copier.download(calls, data, to), cameBack),
    );
  }

  cases.requests = (calls) => {
    const inputs = Array.from({ length: calls }, (_, i) =>
      host.subarray(i * requestSize, (i + 1) * requestSize),
    );
    let answers: Uint32Array[] = [];
    return timed(
      async () => (answers = await copier.request(inputs)),
      () => answers.filter((answer, i) => countsFrom(answer, i * requestSize + 1)).length,
    )(calls);
  };
  return cases;
}
