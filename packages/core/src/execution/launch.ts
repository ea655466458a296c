import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { closedError, hasCode } from '../common/errors.js';
import { likelyDetailsOf } from '../compiler/kernel.js';
import type { Queue } from '../context/queue.js';
import { readArguments, writeArguments } from './arguments.js';
import { checkKeys, type LaunchConfig, readExtent } from './config.js';
import { launchWithAttributes } from './extended-launch.js';
import { Launchable } from './launchable.js';
import { checkShape, readShape } from './shape.js';

type Launch<Result> = (
  queue: Queue,
  kernel: object,
  config: LaunchConfig,
  args: unknown[],
) => Result;

let shared: Launcher | undefined;
let tryAgain: Launch<boolean> | undefined;
/** The set-up that is in the buffer's header. By id, so as not to keep its code alive. */
let installed = 0;

function explain(error: unknown, queue: Queue, kernel: object, config: LaunchConfig): unknown {
  const { context, partition } = queue;
  // A kernel can be compiled for clusters. Only this rare case pays for finding out.
  if (hasCode(error, 'CUDA_ERROR_INVALID_CLUSTER_SIZE', 'CUDA_ERROR_INVALID_VALUE')) {
    checkShape(Launchable.of(kernel, context).in(context), readShape(context, config), partition);
  }
  return context.interpret(error);
}

/**
 * Makes the launch of a kernel with the block that it last had, and a grid of one axis. That gives
 * false, with nothing done, for any other. The driver's launch pushes our code and data out of the
 * processor's caches, so this is short, and in a closure whose buffers V8 takes for constants.
 */
function repeaterFor(launcher: Launcher): Launch<boolean> {
  const { handles, shape, parameters, launch: start } = launcher;
  return (queue, kernel, config, args) => {
    const setup = (likelyDetailsOf(kernel)?.launchable as Launchable | undefined)?.lastSetup;
    if (setup === undefined || typeof config !== 'object' || config === null) return false;
    if (config.constructor !== Object) return false;
    for (const key in config)
      if (key !== 'grid' && key !== 'block' && key !== 'sharedMemory') return false;
    const { grid, block, sharedMemory = 0 } = config;
    if (typeof grid !== 'number' || (grid | 0) !== grid || grid <= 0 || grid > setup.mostBlocks)
      return false;
    if (block === 0 || block !== setup.flatBlock || sharedMemory !== setup.sharedMemory)
      return false;

    // From here on no user code runs, so what is checked stays true.
    if (args.length !== setup.plainCount || queue.context !== setup.context) return false;
    if (!queue.isUsable || setup.image.closed) return false;
    if (args.length > 0) writeArguments(parameters, setup.slots, args, queue);
    if (installed !== setup.id) {
      setup.install(launcher);
      installed = setup.id;
    }
    handles[1] = queue.handle;
    shape[0] = grid;
    shape[1] = shape[2] = 1;
    try {
      start();
    } catch (error) {
      throw explain(error, queue, kernel, config);
    }
    return true;
  };
}

function launchInFull(queue: Queue, kernel: object, config: LaunchConfig, args: unknown[]): void {
  const { context } = queue;
  const launchable = Launchable.of(kernel, context);
  if (!checkKeys(config)) return launchWithAttributes(queue, launchable, config, args);
  const setup = launchable.setUp(context, config);
  const axes = readExtent('grid', config.grid, 0, context.gpu.properties.maxGridDim);
  readArguments(setup.plan, args);

  // From here on no user code runs.
  queue.checkUsable();
  if (setup.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  tryAgain ??= repeaterFor(launcher);
  writeArguments(launcher.parameters, setup.slots, args, queue);
  if (installed !== setup.id) {
    setup.install(launcher);
    installed = setup.id;
  }
  if (axes[0] * axes[1] * axes[2] === 0) return;
  const { handles, shape } = launcher;
  handles[1] = queue.handle;
  shape[0] = axes[0];
  shape[1] = axes[1];
  shape[2] = axes[2];
  try {
    launcher.launch();
  } catch (error) {
    throw explain(error, queue, kernel, config);
  }
}

/** Checks a launch, writes it into the one reused buffer, and makes one native call. */
export function launch(queue: Queue, kernel: object, config: LaunchConfig, args: unknown[]): void {
  if (tryAgain?.(queue, kernel, config, args) !== true) launchInFull(queue, kernel, config, args);
}
