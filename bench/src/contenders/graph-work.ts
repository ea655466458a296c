// The kernels of native/graphs.cu, and the counter that shows what they did.
import { Device, type DeviceArray, type Graph, type GraphNode, Program } from '@cuda-ts/core';
import { benchPath } from '../harness/processes.js';

export type Counter = DeviceArray<'uint32'>;

export const device = Device.get();
export const stream = device.createStream();
const code = await Program.fromFile(benchPath('native/graphs.cu')).compile();
export const [accumulate, gate] = [code.getKernel('accumulate'), code.getKernel('gate')];
export const oneThread = { grid: 1, block: 1 };

export function filled(value: number): Counter {
  const array = stream.empty(1, 'uint32');
  stream.fill(array, value);
  return array;
}

export const total = filled(0);

/** Drains the stream, and starts the count again. */
export function takeTotal(): number {
  const [value = Number.NaN] = stream.downloadSync(total);
  stream.fill(total, 0);
  stream.sync();
  return value;
}

export function times<T>(count: number, make: (i: number) => T): T[] {
  return Array.from({ length: count }, (_, i) => make(i));
}

export interface Chain {
  readonly graph: Graph;
  readonly nodes: readonly GraphNode<'kernel'>[];
}

/** Kernels in a row, each of which adds one of `amounts` to the total. */
export function chainOf(amounts: readonly Counter[]): Chain {
  let nodes: Chain['nodes'] = [];
  const definition = stream.capture((c) => {
    nodes = amounts.map((amount) => c.launch(accumulate, oneThread, amount, total, 1));
  });
  return { graph: definition.instantiate(), nodes };
}
