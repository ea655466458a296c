import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { checkInteger } from '../common/checks.js';
import { closedError, outOfRange, withCode } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { encodeObjects, writeArguments } from './arguments.js';
import { checkKeys, type LaunchConfig, readExtent, volumeOf, writeExtent } from './config.js';
import type { EntryPoint } from './entry-point.js';
import { Launchable } from './launchable.js';
import type { Plan } from './plan.js';

let shared: Launcher | undefined;
/** Whose handles and offsets are in the launcher's buffer. */
const written: { entryPoint?: EntryPoint; queue?: Queue } = {};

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
  const { maxGridDim, maxBlockDim } = context.gpu.properties;
  checkKeys(config);
  const grid = readExtent('grid', config.grid, 0, maxGridDim);
  const block = readExtent('block', config.block, 1, maxBlockDim);
  const { sharedMemory = 0 } = config;
  if (sharedMemory !== 0) checkInteger('sharedMemory', sharedMemory);
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);

  // From here on no user code runs, so what is checked stays true.
  queue.checkUsable();
  if (launchable.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan.slots, args, queue);

  const entryPoint = launchable.in(context);
  if (volumeOf(block) > entryPoint.mostThreads) {
    const limit = `at most ${entryPoint.mostThreads} for this kernel on this device`;
    throw outOfRange('The number of threads in a block', limit, volumeOf(block));
  }
  if (sharedMemory > entryPoint.sharedMemoryLimit) entryPoint.allowSharedMemory(sharedMemory);
  if (volumeOf(grid) === 0) return;

  const { handles, shape } = launcher;
  if (written.entryPoint !== entryPoint || written.queue !== queue) {
    written.entryPoint = entryPoint;
    written.queue = queue;
    handles[0] = context.handle;
    handles[1] = queue.handle;
    handles[2] = entryPoint.function;
    launcher.offsets.set(plan.offsets);
  }
  writeExtent(shape, 0, grid);
  writeExtent(shape, 3, block);
  shape[6] = sharedMemory;
  shape[7] = args.length;
  try {
    launcher.launch();
  } catch (error) {
    throw context.interpret(error);
  }
}
