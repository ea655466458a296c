import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { closedError, hasCode } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { readArguments, writeArguments } from './arguments.js';
import { checkKeys, type LaunchConfig, readExtent } from './config.js';
import { launchWithAttributes } from './extended-launch.js';
import { Launchable } from './launchable.js';
import { checkShape, readShape } from './shape.js';

let shared: Launcher | undefined;
/** The set-up that is in the buffer's header. By id, so as not to keep its code alive. */
let installed = 0;

/** Checks a launch, writes it into the one reused buffer, and makes one native call. */
export function launch(queue: Queue, kernel: object, config: LaunchConfig, args: unknown[]): void {
  const launchable = Launchable.of(kernel, queue.context);
  if (!checkKeys(config)) return launchWithAttributes(queue, launchable, config, args);
  const setup = launchable.setUp(queue.context, config);
  const { plan } = setup;
  const { grid } = config;
  const flat =
    typeof grid === 'number' && (grid | 0) === grid && grid > 0 && grid <= setup.mostBlocks;
  const axes = flat
    ? undefined
    : readExtent('grid', grid, 0, queue.context.gpu.properties.maxGridDim);
  readArguments(plan, args);

  // From here on no user code runs, so what is checked stays true.
  queue.checkUsable();
  if (setup.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan.slots, args, queue);
  if (installed !== setup.id) {
    setup.install(launcher);
    installed = setup.id;
  }
  if (axes && axes[0] * axes[1] * axes[2] === 0) return;
  const { handles, shape } = launcher;
  handles[1] = queue.handle;
  shape[0] = axes ? axes[0] : (grid as number);
  shape[1] = axes ? axes[1] : 1;
  shape[2] = axes ? axes[2] : 1;
  try {
    launcher.launch();
  } catch (error) {
    const { context, partition } = queue;
    // A kernel can be compiled for clusters. Only this rare case pays for finding out.
    if (hasCode(error, 'CUDA_ERROR_INVALID_CLUSTER_SIZE', 'CUDA_ERROR_INVALID_VALUE')) {
      checkShape(launchable.in(context), readShape(context, config), partition);
    }
    throw context.interpret(error);
  }
}
