import { elementOf } from '../engine/element.js';
import type { View } from '../engine/expression.js';
import { Module } from '../engine/module.js';
import { remembering } from '../engine/remember.js';

export const radixThreads = 512;
export const merge = { threads: 512, items: 8 };
export const topk = { threads: 256, mostK: 256 };

/** All that sorts keys of one type, so that no length needs another compile. */
export class SortModule extends Module {
  readonly radixTile: number;

  constructor(keys: View, payloadSize: number) {
    const { cpp, size } = elementOf(keys.dtype);
    // As many as the registers and the shared memory hold.
    const items = Math.max(size, payloadSize) === 8 ? 9 : 16;
    const hasIndices = payloadSize >= 4;
    super({
      files: ['radix-sort.cu', 'merge-sort.cu', ...(hasIndices ? ['topk.cu'] : [])],
      usesCub: true,
      constants: {
        has_payload: Number(payloadSize > 0),
        radix_threads: radixThreads,
        radix_items: items,
        merge_threads: merge.threads,
        merge_items: merge.items,
        topk_threads: topk.threads,
        most_k: topk.mostK,
      },
      definitions: `using Number = ${cpp};\nusing Payload = Word<${payloadSize || 1}>;\n`,
    });
    this.radixTile = radixThreads * items;
  }
}

const modules = remembering<SortModule>();

/** `payloads` is an array of the type that travels with the keys, if any does. */
export function sortModule(keys: View, payloads: View | undefined): SortModule {
  const size = payloads?.itemSize ?? 0;
  return modules([keys.dtype, size], () => new SortModule(keys, size));
}
