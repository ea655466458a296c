import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { closedError, outOfRange, withCode } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { encodeObjects, writeArguments } from './arguments.js';
import { type LaunchConfig, readConfig } from './config.js';
import { Launchable } from './launchable.js';
import type { Plan } from './plan.js';

let shared: Launcher | undefined;
/** The offsets that are in the launcher's buffer. */
let writtenOffsets: Uint16Array | undefined;

function countError({ description, slots }: Plan, count: number): TypeError {
  const expected = `${slots.length} argument${slots.length === 1 ? '' : 's'}`;
  const message = `${description} takes ${expected}, but got ${count}`;
  return withCode('ERR_ARGUMENT_COUNT', new TypeError(message));
}

/** Checks a launch, writes it into the one reused buffer, and makes one native call. */
export function launch(queue: Queue, kernel: object, config: LaunchConfig, args: unknown[]): void {
  const { context } = queue;
  const launchable = Launchable.of(kernel, context);
  const { plan } = launchable;
  const { gridX, gridY, gridZ, blockX, blockY, blockZ, sharedMemory } = readConfig(
    config,
    context.gpu.properties,
  );
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);

  // From here on no user code runs, so what is checked stays true.
  queue.checkUsable();
  if (launchable.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan, args, queue);

  const entryPoint = launchable.on(queue);
  const threads = blockX * blockY * blockZ;
  if (threads > entryPoint.mostThreads) {
    const limit = `at most ${entryPoint.mostThreads} for this kernel on this device`;
    throw outOfRange('The number of threads in a block', limit, threads);
  }
  if (sharedMemory > entryPoint.sharedMemoryLimit) entryPoint.allowSharedMemory(sharedMemory);
  if (gridX === 0 || gridY === 0 || gridZ === 0) return;

  const { handles, shape } = launcher;
  handles[0] = context.handle;
  handles[1] = queue.handle;
  handles[2] = entryPoint.function;
  shape[0] = gridX;
  shape[1] = gridY;
  shape[2] = gridZ;
  shape[3] = blockX;
  shape[4] = blockY;
  shape[5] = blockZ;
  shape[6] = sharedMemory;
  shape[7] = args.length;
  if (writtenOffsets !== plan.offsets) launcher.offsets.set((writtenOffsets = plan.offsets));
  try {
    launcher.launch();
  } catch (error) {
    throw context.interpret(error);
  }
}
