import { debugMode } from '../common/debug-mode.js';
import { KernelLauncher } from '../context/launcher.js';
import { endWork } from '../context/ordering.js';
import { regionOf } from '../views/region.js';
import type { StreamScope } from '../work/scope.js';
import { readArguments } from './argument.js';
import { writeArguments } from './arguments.js';
import { streamAttributes } from './attributes.js';
import { recordFor } from './kernel-checks.js';
import { type LaunchConfig, readExtent } from './config.js';
import { checkWork, type UsedMemory } from './debug-checks.js';
import { Launchable } from './launchable.js';
import type { Setup } from './setup.js';

type Launch = (scope: StreamScope, kernel: unknown, config: LaunchConfig, args: unknown[]) => Setup;

/** In a closure V8 takes the buffer for a constant, which speeds up a launch with many arguments. */
function createLaunch(): Launch {
  const launcher = new KernelLauncher();
  const { parameters } = launcher;
  /** The set-up that is in the launcher's header. By id, so as not to keep its code alive. */
  let installed = 0;
  return (scope, kernel, config, args) => {
    const { stream, context } = scope;
    // The driver's launch pushes our code out of the processor's caches. So the usual case of `setUp`
    // is spelled out here, which takes about 1% off a launch.
    const launchable = Launchable.of(kernel);
    let setup = launchable.flatSetup;
    const isLiteral = typeof config === 'object' && config?.constructor === Object;
    if (setup !== undefined && setup.context === context && isLiteral) {
      const { block, sharedMemory = 0 } = config;
      if (block !== setup.flatBlock || sharedMemory !== setup.sharedMemory) setup = undefined;
      for (const key in config) {
        if (key !== 'grid' && key !== 'block' && key !== 'sharedMemory') setup = undefined;
      }
    } else {
      setup = undefined;
    }
    setup ??= launchable.setUp(context, config);
    const { plan, isPlain } = setup;
    const { grid } = config;
    const isFlat = typeof grid === 'number' && (grid | 0) === grid && grid > 0;
    const axes =
      isPlain && isFlat && grid <= setup.mostGridX
        ? undefined
        : readExtent('grid', grid, 0, context.gpu.properties.maxGridDim);
    readArguments(plan, args);

    // From here on no user code runs, so what is checked stays true.
    stream.checkUsable();
    setup.image.checkFor();
    if (axes && !isPlain) setup.checkGrid(axes, stream.partition);
    if (args.length > 0) writeArguments(parameters, plan.slots, args, scope);
    setup.variables?.prepareFor(stream);
    if (!isPlain) {
      const { window, events } = setup.attributes;
      if (window) scope.use(window.allocation, window.what);
      for (const { event } of events) event.checkFor(context);
      // This gives each a handle and a place in the stream's order. The launch then records it again.
      for (const { event } of events) event.recordOn(stream, false);
    }
    if (plan.checks) recordFor(stream).writeArgument(parameters, plan.checks.offset);
    if (installed !== setup.id) {
      launcher.setHeader(setup);
      if (!isPlain) launcher.setAttributes(streamAttributes(setup.attributes));
      installed = setup.id;
    }
    if (!axes) {
      stream.log.note(setup.label);
      launcher.launch(stream, grid as number, 1, 1);
    } else if (axes[0] * axes[1] * axes[2] > 0) {
      stream.log.note(setup.label);
      launcher.launch(stream, axes[0], axes[1], axes[2]);
    }
    if (stream.followers) endWork(stream);
    return setup;
  };
}

function withDebugChecks(queue: Launch): Launch {
  return (scope, kernel, config, args) => {
    const setup = queue(scope, kernel, config, args);
    const used = setup.plan.slots.map(({ what }, i): UsedMemory => [
      what,
      regionOf(args[i])?.device,
    ]);
    checkWork(scope.stream, setup.label, used, launch);
    return setup;
  };
}

function chooseLaunch(): Launch {
  return debugMode() === 'on' ? withDebugChecks(createLaunch()) : createLaunch();
}

let created: Launch | undefined;

/** Checks a launch, writes it into the one reused buffer, and makes one native call. */
export const launch: Launch = (scope, kernel, config, args) =>
  (created ??= chooseLaunch())(scope, kernel, config, args);
