import { cuLaunchKernelEx } from '@cuda-ts/bindings/driver';
import type { Queue } from '../context/queue.js';
import { attribute, driverAttributes } from './attributes.js';
import type { LaunchConfig } from './config.js';
import type { Launchable } from './launchable.js';
import { packArguments, readArguments } from './packing.js';
import { checkShape, driverShape, readShape } from './shape.js';

/** A launch with more than a grid, a block and shared memory. */
export function launchWithAttributes(
  queue: Queue,
  launchable: Launchable,
  config: LaunchConfig,
  args: unknown[],
): void {
  const { context } = queue;
  const shape = readShape(context, config);
  const { window, overlapsPrevious, programmaticEvent, launchCompletionEvent } = shape.attributes;
  readArguments(launchable.plan, args);

  // From here on no user code runs.
  queue.checkUsable();
  queue.use(launchable.code, 'kernel');
  const entryPoint = launchable.in(context);
  checkShape(entryPoint, shape, queue.partition);
  const values = packArguments(launchable.plan, args, queue);
  if (window) queue.use(window.allocation, window.what);
  const events = [programmaticEvent, launchCompletionEvent];
  for (const event of events) event?.checkFor(context);
  // This gives each a handle and a place in the stream's order. The launch then records it again.
  for (const event of events) event?.record(queue);
  if (shape.grid.includes(0)) return;

  const attrs = driverAttributes(shape.attributes);
  if (overlapsPrevious) {
    const value = { programmaticStreamSerializationAllowed: 1 };
    attrs.push(attribute('PROGRAMMATIC_STREAM_SERIALIZATION', value));
  }
  if (programmaticEvent) {
    const value = { programmaticEvent: { event: programmaticEvent.handle } };
    attrs.push(attribute('PROGRAMMATIC_EVENT', value));
  }
  if (launchCompletionEvent) {
    const value = { launchCompletionEvent: { event: launchCompletionEvent.handle } };
    attrs.push(attribute('LAUNCH_COMPLETION_EVENT', value));
  }
  const full = Object.assign(driverShape(shape), { hStream: queue.handle, attrs });
  context.run(() => cuLaunchKernelEx(full, entryPoint.function, values, null));
}
