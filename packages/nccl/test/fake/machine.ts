// Ranks in the test's own thread, on the fake driver and the fake NCCL.
import { Device } from '@cuda-ts/core';
import { Communicator } from '@cuda-ts/nccl';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { fake, fakeNccl } from '../../../../test/fake-nccl/load.mjs';
import '../../../../test/fake.js';

export { fake, fakeNccl };

export const device = Device.get();
export const until = (check) => vi.waitFor(check, { timeout: 10_000, interval: 2 });
const open = new Set();

// Whatever has happened, nothing of NCCL's is left.
afterEach(async () => {
  vi.unstubAllEnvs();
  for (const comm of open) comm.close();
  open.clear();
  await until(() => expect(fake.live('nccl communicators')).toBe(0));
});

/** The communicator is closed after the test. */
export async function closing(pending) {
  const comm = await pending;
  open.add(comm);
  return comm;
}

export const join = (options) =>
  closing(Communicator.join(device, { timeout: 20_000, ...options }));

export function joinAll(size, options = {}) {
  const id = Communicator.createId();
  return Promise.all(
    Array.from({ length: size }, (_, rank) => join({ id, rank, size, ...options })),
  );
}

/** It is closed after the test. */
export function newStream(ordinal = 0) {
  const stream = Device.get(ordinal).createStream();
  onTestFinished(() => stream.close());
  return stream;
}
