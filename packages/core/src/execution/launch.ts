import { KernelLauncher } from '../context/launcher.js';
import type { StreamScope } from '../work/scope.js';
import { readArguments, writeArguments } from './arguments.js';
import { type Attributes, noAttributes, streamAttributes } from './attributes.js';
import { type LaunchConfig, readExtent } from './config.js';
import { Launchable } from './launchable.js';
import type { Setup } from './setup.js';

let launcher: KernelLauncher | undefined;
/** The set-up that is in the launcher's header. By id, so as not to keep its code alive. */
let installed = 0;

function install(launcher: KernelLauncher, setup: Setup): void {
  const { context, entryPoint, block, sharedMemory, plan, attributes } = setup;
  launcher.setHeader({
    context,
    function: entryPoint.function,
    block,
    sharedMemory,
    offsets: plan.offsets,
    packedLength: plan.packedLength,
    attributes: attributes === noAttributes ? attributes.list : streamAttributes(attributes),
  });
  installed = setup.id;
}

function useAttributes(scope: StreamScope, { window, events }: Attributes): void {
  if (window) scope.use(window.allocation, window.what);
  for (const { event } of events) event.checkFor(scope.context);
  // This gives each a handle and a place in the stream's order. The launch then records it again.
  for (const { event } of events) event.recordOn(scope.stream);
}

/**
 * Checks a launch, writes it into the one reused buffer, and makes one native call. The driver's
 * launch pushes our code out of the processor's caches, so what is rare is in other functions.
 */
export function launch(
  scope: StreamScope,
  kernel: unknown,
  config: LaunchConfig,
  args: unknown[],
): void {
  const { stream, context } = scope;
  const setup = Launchable.of(kernel).setUp(context, config);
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
  launcher ??= new KernelLauncher();
  if (args.length > 0) writeArguments(launcher.parameters, plan.slots, args, scope);
  if (!isPlain) useAttributes(scope, setup.attributes);
  if (installed !== setup.id) install(launcher, setup);
  if (!axes) launcher.launch(stream, grid as number, 1, 1);
  else if (axes[0] * axes[1] * axes[2] > 0) launcher.launch(stream, axes[0], axes[1], axes[2]);
}
