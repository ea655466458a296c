// What is alive on the fake driver. Core keeps some things for reuse, where a lost one would not show.
import { readdirSync } from 'node:fs';
import { cuEventDestroy } from '@cuda-ts/bindings/driver';
import { runSync } from '../packages/core/dist/common/steps.js';
import { primaryContext } from '../packages/core/dist/context/context.js';
import { allGpus } from '../packages/core/dist/context/gpu.js';
import { PooledEvent } from '../packages/core/dist/context/pooled-event.js';
import { spareStream, streamsOf } from '../packages/core/dist/context/driver-stream.js';
import { slabBytes, takeStagingBuffer } from '../packages/core/dist/transfer/staging.js';
import { fake } from './fake.js';
import { isOwnDescriptor, onWindows } from './platform.mjs';

export type Census = Record<string, number>;

/** A `PooledEvent` makes an event only when there is no spare one. */
function destroySpareEvents(context) {
  for (let wasSpare = true; wasSpare;) {
    const before = fake.live('events');
    const { event } = new PooledEvent(context, 0n);
    wasSpare = fake.live('events') === before;
    context.run(() => cuEventDestroy(event));
  }
}

/** The number of blocks is bounded, so those that cannot be taken are in use. */
function countFreeStaging(context) {
  const blocks = [];
  for (let size = 4096; size <= slabBytes; size *= 2) {
    for (let block; (block = takeStagingBuffer(context, size));) blocks.push(block);
  }
  for (const block of blocks) block.release();
  return blocks.length;
}

/** Every `live` tally of the fake, the open file descriptors on Linux, and the staging blocks in use. */
export function takeCensus(): Census {
  fake.setUnobserved(true);
  try {
    let staging = 0;
    for (const gpu of allGpus()) {
      const context = runSync(primaryContext(gpu));
      // It is made when it is first needed, which may be only after a failure.
      spareStream(context);
      for (const { orderingEvents } of streamsOf(context))
        for (const each of orderingEvents.splice(0)) each.close();
      destroySpareEvents(context);
      staging -= countFreeStaging(context);
    }
    const descriptors = onWindows ? 0 : readdirSync('/proc/self/fd').filter(isOwnDescriptor).length;
    return { ...fake.tallies(), staging, descriptors };
  } finally {
    fake.setUnobserved(false);
  }
}

/** The counts that have changed, and by how much. */
export function changesSince(before: Census): Census {
  const changes = Object.entries(takeCensus()).map(([name, now]) => [
    name,
    now - (before[name] ?? 0),
  ]);
  return Object.fromEntries(changes.filter(([, change]) => change !== 0));
}
