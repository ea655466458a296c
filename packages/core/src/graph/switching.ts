import {
  type CUgraphExec,
  cuGraphExecNodeSetParams,
  type CUgraphNode,
  cuGraphNodeSetEnabled,
} from '@cuda-ts/bindings/driver';
import type { Context } from '../context/context.js';
import { Allocation } from '../memory/allocation.js';
import { spareQueue } from '../memory/freeing.js';
import type { Holdings } from './holdings.js';
import type { Slot } from './slots.js';

/** Whether a slot is to do anything. */
export function isOn({ isEnabled, work }: Pick<Slot, 'isEnabled' | 'work'>): boolean {
  return isEnabled && work.operations.length > 0;
}

/**
 * Turns the nodes of one graph off and on. On driver 580, what follows a disabled memset does not
 * wait for the kernels before it, and nor does the stream. So a memset is aimed at a decoy instead.
 */
export class Switchboard {
  readonly #context: Context;
  readonly #graph: CUgraphExec;
  readonly #held: Holdings;
  #decoy: bigint | undefined;

  constructor(context: Context, graph: CUgraphExec, held: Holdings) {
    this.#context = context;
    this.#graph = graph;
    this.#held = held;
  }

  /** Whatever has given a slot new parameters has also turned its memsets on. */
  set({ node, form, work }: Slot, on: boolean): void {
    this.#context.run(() => {
      (on ? work : form).operations.forEach(({ params }, i) => {
        const handle = node.handles[i] as CUgraphNode;
        if (!params.memset) return cuGraphNodeSetEnabled(this.#graph, handle, Number(on));
        const memset = on ? params.memset : { ...params.memset, dst: this.#getDecoy(), width: 1 };
        cuGraphExecNodeSetParams(this.#graph, handle, { ...params, memset });
      });
    });
  }

  #getDecoy(): bigint {
    if (this.#decoy === undefined) {
      const decoy = new Allocation(spareQueue(this.#context), 4);
      this.#held.add([decoy]);
      decoy.close();
      this.#decoy = decoy.address;
    }
    return this.#decoy;
  }
}
