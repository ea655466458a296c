import type { CudaBuffer } from '@cuda-ts/core';
import {
  accumulate,
  type Counter,
  oneThread,
  stream,
  takeTotal,
  times,
  total,
} from '../graph-work.js';
import { type Cases, timed } from '../serve.js';
import { allocateAndClose, counted, crowdOf, launchOnOneStream } from './crowd.js';

export function amongBuffers(count: number): Cases {
  const among = crowdOf(() => times(count, () => stream.allocate(1024)));
  return {
    buffersAllocate: among(allocateAndClose),
    buffersReplace: among((buffers) => {
      let oldest = 0;
      return counted(() => {
        const old = buffers[oldest] as CudaBuffer;
        old.close();
        buffers[oldest] = stream.allocate(1024);
        oldest = (oldest + 1) % count;
        return old.closed;
      });
    }),
    buffersLaunch: among(launchOnOneStream),
    buffersUpload: among(() => {
      const ones = new Uint32Array(256).fill(1);
      const uploaded: Counter[] = [];
      return timed(
        async (calls) => {
          for (let i = 0; i < calls; i++) uploaded.push(await stream.upload(ones));
        },
        () => {
          for (const array of uploaded.splice(0)) {
            stream.launch(accumulate, oneThread, array, total, 1);
            array.close();
          }
          return takeTotal();
        },
      );
    }),
  };
}
