// Never run: `npm run typecheck` holds each line to its static type.
import { Device } from '@cuda-ts/core';
import { SystemDevice, watchDevices, watchDriver } from '@cuda-ts/core/system';

const gpu = await SystemDevice.get(Device.get());

(await gpu.read('power'))?.watts satisfies number | undefined;
gpu.readSync('persistenceMode') satisfies boolean | undefined;
// @ts-expect-error It may be unsupported.
gpu.readSync('performanceState') satisfies number;
// @ts-expect-error There is no such reading.
gpu.readSync('heat');

const readings = await gpu.read(['memory', 'fans']);
readings.fans?.[0]?.control satisfies 'automatic' | 'manual' | undefined;
// @ts-expect-error It was not asked for.
readings.power satisfies unknown;

gpu.readFieldsSync(['powerInstant', 'pwrSmoothingEnabled', 'eccSbeVolL1', { field: 82, scope: 1 }]);
// @ts-expect-error It is the count of the fields, and not one of them.
gpu.readFieldsSync(['max']);

for await (const event of await watchDevices([gpu])) event.device satisfies SystemDevice;
// @ts-expect-error That is a device's event.
await watchDriver({ types: ['xid'] });
