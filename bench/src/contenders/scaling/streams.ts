import {
  accumulate,
  device,
  filled,
  oneThread,
  stream,
  takeTotal,
  times,
  total,
} from '../graph-work.js';
import { type Cases, timed } from '../serve.js';
import { allocateAndClose, counted, crowdOf, launchOnOneStream, one } from './crowd.js';

export function amongStreams(count: number): Cases {
  const among = crowdOf(() => times(count, () => device.createStream()));
  return {
    streamsCreate: among(() =>
      counted(() => {
        const made = device.createStream();
        made.close();
        return made.closed;
      }),
    ),
    streamsLaunch: among(launchOnOneStream),
    streamsWait: among(() =>
      timed(async (calls) => {
        for (let i = 0; i < calls; i++) {
          stream.launch(accumulate, oneThread, one, total, 1);
          await stream.done();
        }
      }, takeTotal),
    ),
    streamsAllocate: among(allocateAndClose),
    streamsShare: among((streams) => {
      for (const each of streams) {
        each.launch(accumulate, oneThread, one, total, 0);
        each.sync();
      }
      // As many on both sides, since the driver's own cost depends on how many take turns.
      const takers = streams.slice(-20).map((taker) => ({ taker, own: filled(0) }));
      stream.sync();
      return timed(
        (calls) => {
          for (let round = 0; round < calls / takers.length; round++) {
            for (const { taker, own } of takers) taker.launch(accumulate, oneThread, one, own, 1);
          }
        },
        () => {
          for (const { taker, own } of takers) {
            stream.wait(taker);
            stream.launch(accumulate, oneThread, own, total, 1);
            stream.fill(own, 0);
          }
          return takeTotal();
        },
      );
    }),
  };
}
