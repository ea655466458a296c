// Our side of suites/graphs.ts.
import type { GraphNode } from '@cuda-ts/core';
import { chainOf, type Counter, filled, stream, takeTotal, times, total } from './graph-work.js';
import { serve, timed } from './serve.js';

const [shortChain, changedNode] = [10, 5];
const perRun = (shortChain * (shortChain + 1)) / 2;
const amounts = times(shortChain, (i) => filled(i + 1));
const spares = times(2, (i) => filled(shortChain + i + 1));
const [fixed, changing] = [chainOf(amounts), chainOf(amounts)];
const longer = chainOf(times(Number(process.argv[2]), (i) => amounts[i % shortChain] as Counter));
let firstTurn = 0;

function addedBy(first: number, calls: number): number {
  const turns = times(calls, (i) => first + i);
  return turns.reduce((sum, turn) => sum + (shortChain + (turn % 2) + 1) * turn, 0);
}

await serve({
  replay: timed(
    (calls) => {
      for (let i = 0; i < calls; i++) fixed.graph.launch(stream);
    },
    () => takeTotal() / perRun,
  ),
  changeAndReplay: timed(
    (calls) => {
      const { graph, nodes } = changing;
      const node = nodes[changedNode] as GraphNode<'kernel'>;
      for (let turn = 0; turn < calls; turn++) {
        graph.setArguments(node, spares[turn % 2], total, turn);
        graph.launch(stream);
      }
    },
    (calls) => (takeTotal() === calls * (perRun - changedNode - 1) + addedBy(0, calls) ? calls : 0),
  ),
  change: timed(
    () => {
      let turn = firstTurn;
      for (const node of longer.nodes) {
        longer.graph.setArguments(node, spares[turn % 2], total, turn++);
      }
    },
    (calls) => {
      longer.graph.launch(stream);
      return takeTotal() === addedBy(firstTurn++, calls) ? calls : 0;
    },
  ),
});
