// Shares one thing of each kind, through the API that the earlier commit has too.
import * as core from '@cuda-ts/core';

export function shareEachKind() {
  const device = core.Device.get();
  const stream = device.createStream();
  const pool = new core.DeviceMemoryResource(device, { shareable: true });
  const virtual = new core.VirtualMemoryResource(device, { handleType: 'fd' });
  const Body = core.struct({ position: 'float32x3', ids: core.array('int16', 2) });
  const shared = (memory, options) => stream.shareSync(memory, options);
  const event = device.createEvent({ shareable: true });
  const descriptors = {
    strided: shared(stream.zeros([4, 6], 'float32').permute([1, 0])),
    records: shared(stream.zeros(5, Body)),
    pooled: shared(stream.zeros(3, 'int64', { resource: pool })),
    virtual: shared(stream.zeros(7, 'uint8', { resource: virtual })),
    forThreads: shared(stream.zeros(2, 'float16'), { processes: false }),
    pool: pool.share(),
    event: event.share(),
  };
  return { descriptors, owners: [pool, virtual, event] };
}
