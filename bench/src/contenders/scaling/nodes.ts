import type { GraphNode } from '@cuda-ts/core';
import {
  accumulate,
  chainOf,
  filled,
  oneThread,
  stream,
  takeTotal,
  times,
  total,
} from '../graph-work.js';
import { type Cases, timed } from '../serve.js';
import { crowdOf, one } from './crowd.js';

/** Each node has an array of its own. */
export function amongNodes(count: number): Cases {
  const among = crowdOf(() => times(count, () => filled(1)));
  return {
    nodesAdd: among((amounts) => {
      const last = chainOf(amounts).nodes.at(-1) as GraphNode;
      const { definition } = last;
      const added: GraphNode[] = [];
      return timed(
        (calls) => {
          const builder = definition.after(last);
          for (let i = 0; i < calls; i++) {
            added.push(builder.launch(accumulate, oneThread, one, total, 1));
          }
        },
        () => {
          const more = definition.nodes.length - count;
          for (const node of added.splice(0)) definition.remove(node);
          return more;
        },
      );
    }),
    nodesChange: among((amounts) => {
      const { graph, nodes } = chainOf(amounts);
      let factor = 1;
      return timed(
        (calls) => {
          factor++;
          for (let i = 0; i < calls; i++) {
            const amount = amounts[(i + factor) % calls];
            graph.setArguments(nodes[i] as GraphNode<'kernel'>, amount, total, factor);
          }
        },
        () => {
          graph.launch(stream);
          return (takeTotal() - count) / (factor - 1);
        },
      );
    }),
    nodesSwitch: among((amounts) => {
      const { graph, nodes } = chainOf(amounts);
      let areOn = true;
      let before = count;
      return timed(
        (calls) => {
          areOn = !areOn;
          for (let i = 0; i < calls; i++) {
            graph.setEnabled(nodes[i] as GraphNode<'kernel'>, areOn);
          }
        },
        () => {
          graph.launch(stream);
          const now = takeTotal();
          const switched = Math.abs(now - before);
          before = now;
          return switched;
        },
      );
    }),
    // The driver's share would grow with the kernels, so there is only one.
    nodesReplay: among((amounts) => {
      const definition = stream.capture((c) => {
        for (const amount of amounts) c.use(amount);
        c.launch(accumulate, oneThread, one, total, 1);
      });
      const graph = definition.instantiate();
      return timed((calls) => {
        for (let i = 0; i < calls; i++) graph.launch(stream);
      }, takeTotal);
    }),
  };
}
