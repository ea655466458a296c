import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { closedError, outOfRange, withCode } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { encodeObjects, writeArguments } from './arguments.js';
import { type LaunchConfig, readConfig } from './config.js';
import { Launchable, type Target } from './launchable.js';
import type { Plan } from './plan.js';

let shared: Launcher | undefined;
/** Whose handles and offsets are in the launcher's buffer. */
let written: Target | undefined;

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
  const { grid, block, sharedMemory } = readConfig(config, context.gpu.properties);
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);

  // From here on no user code runs, so what is checked stays true.
  queue.checkUsable();
  if (launchable.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan, args, queue);

  const target = launchable.on(queue);
  const { entryPoint } = target;
  const threads = block.x * block.y * block.z;
  if (threads > entryPoint.mostThreads) {
    const limit = `at most ${entryPoint.mostThreads} for this kernel on this device`;
    throw outOfRange('The number of threads in a block', limit, threads);
  }
  if (sharedMemory > entryPoint.sharedMemoryLimit) entryPoint.allowSharedMemory(sharedMemory);
  if (grid.x === 0 || grid.y === 0 || grid.z === 0) return;

  const { handles, shape } = launcher;
  if (written !== target) {
    written = target;
    handles[0] = context.handle;
    handles[1] = queue.handle;
    handles[2] = entryPoint.function;
    launcher.offsets.set(plan.offsets);
  }
  shape[0] = grid.x;
  shape[1] = grid.y;
  shape[2] = grid.z;
  shape[3] = block.x;
  shape[4] = block.y;
  shape[5] = block.z;
  shape[6] = sharedMemory;
  shape[7] = args.length;
  try {
    launcher.launch();
  } catch (error) {
    throw context.interpret(error);
  }
}
