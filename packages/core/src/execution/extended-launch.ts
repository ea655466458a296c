import type { CUlaunchAttribute } from '@cuda-ts/bindings/driver';
import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import type { Queue } from '../context/queue.js';
import { readArguments, writeArguments } from './arguments.js';
import { attribute, type Attributes, driverAttributes } from './attributes.js';
import { copyConfig, isSameConfig, type LaunchConfig } from './config.js';
import type { Launchable } from './launchable.js';
import { checkShape, readShape, type Shape } from './shape.js';

/** A kernel's last launch with attributes. Its next one usually has the same. */
export interface Extended {
  readonly queue: Queue;
  readonly config: LaunchConfig;
  readonly shape: Shape;
  readonly id: number;
}

const attributeBytes = 72;

/** Apart from the plain launch's, so that neither disturbs the other's header. */
let shared: Launcher | undefined;
let count = 0;
let installed = 0;

function listOf(attributes: Attributes): CUlaunchAttribute.Init[] {
  const { overlapsPrevious, programmaticEvent, launchCompletionEvent } = attributes;
  const list = driverAttributes(attributes);
  if (overlapsPrevious) {
    const value = { programmaticStreamSerializationAllowed: 1 };
    list.push(attribute('PROGRAMMATIC_STREAM_SERIALIZATION', value));
  }
  if (programmaticEvent) {
    const value = { programmaticEvent: { event: programmaticEvent.handle } };
    list.push(attribute('PROGRAMMATIC_EVENT', value));
  }
  if (launchCompletionEvent) {
    const value = { launchCompletionEvent: { event: launchCompletionEvent.handle } };
    list.push(attribute('LAUNCH_COMPLETION_EVENT', value));
  }
  return list;
}

/** A value is one number or a struct, whose fields we always give in the order of C's. */
function writeAttribute(
  data: DataView,
  start: number,
  { id = 0, value = {} }: CUlaunchAttribute.Init,
): void {
  new Uint8Array(data.buffer, data.byteOffset + start, attributeBytes).fill(0);
  data.setUint32(start, id, true);
  const [member] = Object.values(value) as [number | Record<string, number | bigint>];
  let offset = start + 8;
  for (const [name, field] of Object.entries(typeof member === 'number' ? { member } : member)) {
    if (typeof field === 'bigint') data.setBigUint64(offset, field, true);
    else if (name === 'hitRatio') data.setFloat32(offset, field, true);
    else data.setInt32(offset, field, true);
    offset += typeof field === 'bigint' ? 8 : 4;
  }
}

function install(launcher: Launcher, launchable: Launchable, { queue, shape }: Extended): void {
  const { grid, block, sharedMemory, attributes } = shape;
  const { plan } = launchable;
  const list = listOf(attributes);
  launcher.handles.set([queue.context.handle, queue.handle, launchable.in(queue.context).function]);
  launcher.shape.set([...grid, ...block, sharedMemory, plan.slots.length, list.length]);
  launcher.offsets.set(plan.offsets);
  list.forEach((each, i) => writeAttribute(launcher.attributes, i * attributeBytes, each));
}

function read(queue: Queue, given: LaunchConfig): Extended {
  const config = copyConfig(given) as LaunchConfig;
  return { queue, config, shape: readShape(queue.context, config), id: ++count };
}

/** A launch with more than a grid, a block and shared memory. */
export function launchWithAttributes(
  queue: Queue,
  launchable: Launchable,
  config: LaunchConfig,
  args: unknown[],
): void {
  const { context } = queue;
  const { plan, lastExtended: last } = launchable;
  const extended =
    last?.queue === queue && isSameConfig(last.config, config) ? last : read(queue, config);
  const { shape } = extended;
  const { window, programmaticEvent, launchCompletionEvent } = shape.attributes;
  readArguments(plan, args);

  // From here on no user code runs.
  queue.checkUsable();
  launchable.code.checkFor(context, 'kernel');
  if (extended !== last) checkShape(launchable.in(context), shape, queue.partition);
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan.slots, args, queue);
  if (window ?? programmaticEvent ?? launchCompletionEvent) {
    if (window) queue.use(window.allocation, window.what);
    const events = [programmaticEvent, launchCompletionEvent];
    for (const event of events) event?.checkFor(context);
    // This gives each a handle and a place in the stream's order. The launch then records it again.
    for (const event of events) event?.record(queue);
  } else {
    // The others would keep their objects from the collector, and their handles can change.
    launchable.lastExtended = extended;
  }
  if (installed !== extended.id) {
    install(launcher, launchable, extended);
    installed = extended.id;
  }
  if (shape.grid.includes(0)) return;
  try {
    launcher.launch();
  } catch (error) {
    throw context.interpret(error);
  }
}
