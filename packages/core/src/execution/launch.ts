import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { closedError, withCode } from '../common/errors.js';
import type { Queue } from '../context/queue.js';
import { encodeObjects, writeArguments } from './arguments.js';
import { type LaunchConfig, readExtent } from './config.js';
import { Launchable } from './launchable.js';
import type { Plan } from './plan.js';

let shared: Launcher | undefined;
/** The set-up that is in the buffer's header. By id, so as not to keep its code alive. */
let installed = 0;

function countError({ description, slots }: Plan, count: number): TypeError {
  const expected = `${slots.length} argument${slots.length === 1 ? '' : 's'}`;
  const message = `${description} takes ${expected}, but got ${count}`;
  return withCode('ERR_ARGUMENT_COUNT', new TypeError(message));
}

/** Checks a launch, writes it into the one reused buffer, and makes one native call. */
export function launch(queue: Queue, kernel: object, config: LaunchConfig, args: unknown[]): void {
  const setup = Launchable.of(kernel, queue.context).setUp(queue, config);
  const { plan } = setup;
  const { grid } = config;
  const flat =
    typeof grid === 'number' && (grid | 0) === grid && grid > 0 && grid <= setup.mostBlocks;
  const axes = flat
    ? undefined
    : readExtent('grid', grid, 0, queue.context.gpu.properties.maxGridDim);
  if (args.length !== plan.slots.length) throw countError(plan, args.length);
  if (plan.takesObjects) encodeObjects(plan, args);

  // From here on no user code runs, so what is checked stays true.
  queue.checkUsable();
  if (setup.image.closed) throw closedError("The kernel's ObjectCode");
  const launcher = (shared ??= createLauncher());
  writeArguments(launcher.parameters, plan.slots, args, queue);
  if (installed !== setup.id) {
    setup.install(launcher);
    installed = setup.id;
  }
  if (axes?.includes(0)) return;
  const { shape } = launcher;
  shape[0] = axes ? axes[0] : (grid as number);
  shape[1] = axes ? axes[1] : 1;
  shape[2] = axes ? axes[2] : 1;
  try {
    launcher.launch();
  } catch (error) {
    throw queue.context.interpret(error);
  }
}
