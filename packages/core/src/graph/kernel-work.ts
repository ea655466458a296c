import { show, unsupportedOption, wrongType } from '../common/errors.js';
import { countError, readArguments } from '../execution/argument.js';
import { writeArguments } from '../execution/arguments.js';
import { noAttributes, nodeAttributes, readAttributes } from '../execution/attributes.js';
import { GraphRecord } from '../execution/kernel-checks.js';
import {
  checkKeys,
  copyConfig,
  isSizeKey,
  type LaunchConfig,
  readExtent,
} from '../execution/config.js';
import { Launchable } from '../execution/launchable.js';
import type { Plan } from '../execution/plan.js';
import { driverShape } from '../execution/setup.js';
import type { KernelCall, Work } from './work.js';

interface KernelParameters {
  readonly kernel?: unknown;
  readonly config?: LaunchConfig;
  readonly args?: unknown;
}

/** Each parameter's bytes, as the bindings take them. */
export function splitValues({ slots, checks }: Plan, data: DataView): Uint8Array[] {
  const all = checks ? [...slots, checks] : slots;
  return all.map((slot) => new Uint8Array(data.buffer, data.byteOffset + slot.offset, slot.size));
}

/** The definition's, or a new one if no node has kept that. */
function recordOf({ root, owned }: Work): GraphRecord {
  if (root.failureRecord?.released === false) return root.failureRecord;
  owned.push((root.failureRecord = new GraphRecord(root.context)));
  return root.failureRecord;
}

function packArguments(
  plan: Plan,
  args: unknown[],
  work: Work,
  record: GraphRecord | undefined,
): Uint8Array[] {
  // The last argument, however narrow, may be written as 8 bytes.
  const bytes = Buffer.allocUnsafe(plan.byteLength + 8);
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  writeArguments(data, plan.slots, args, work);
  if (plan.checks) record?.writeArgument(data, plan.checks.offset);
  return splitValues(plan, data);
}

/** Gives `work` the launch, whose operands it must have already. */
export function addLaunch(work: Work, call: KernelCall): void {
  const { setup, grid, values, record } = (work.call = call);
  const { entryPoint, block, sharedMemory, attributes } = setup;
  work.kernelNames = [setup.label.name];
  work.code.add(setup.image);
  if (setup.variables) work.code.add(setup.variables);
  if (record) work.code.add(record);
  if ((work.parameters as KernelParameters).config?.priority !== undefined) {
    work.traits.add('priorities');
  }
  if (grid.includes(0)) return;
  const shape = driverShape(grid, block, sharedMemory);
  work.addKernel(entryPoint, shape, values, nodeAttributes(attributes));
}

function refuseEvents(config: LaunchConfig): void {
  const edges = { programmaticEvent: 'programmatic', launchCompletionEvent: 'launchCompletion' };
  for (const [key, edge] of Object.entries(edges)) {
    if (config[key as keyof typeof edges] === undefined) continue;
    const message =
      `${key} is for streams. ` +
      `In a graph, write definition.connect(from, to, { type: ${show(edge)} })`;
    throw unsupportedOption(message);
  }
}

/** Checks what `changes` gives as a launch would, and takes the rest from `previous`. */
export function planKernel(work: Work, changes: KernelParameters, previous?: Work): void {
  const { context } = work;
  const old = (previous?.parameters ?? {}) as KernelParameters;
  const { kernel = old.kernel, args: given = old.args } = changes;
  const kept = previous?.call;
  const isSameKernel = kept !== undefined && kernel === old.kernel;
  const launchable = Launchable.of(kernel);

  const hasConfig = changes.config !== undefined || !kept;
  if (hasConfig) checkKeys(changes.config as LaunchConfig);
  const changed = hasConfig ? copyConfig(changes.config as LaunchConfig) : {};
  const config = Object.freeze({ ...old.config, ...changed }) as LaunchConfig;
  refuseEvents(config);
  // The attributes that stay are not read again, since an access policy's memory may be closed.
  const attributes = Object.keys(changed).every(isSizeKey)
    ? (kept?.setup.attributes ?? noAttributes)
    : readAttributes(context, config);
  // Nor is the same kernel, whose code may be closed.
  const entryPoint = isSameKernel ? kept.setup.entryPoint : undefined;
  const setup = launchable.setUpWith(context, config, attributes, entryPoint);
  const grid = readExtent('grid', config.grid, 0, context.gpu.properties.maxGridDim);

  if (!Array.isArray(given)) throw wrongType('args', 'an array', given);
  const { plan } = setup;
  if (given.length !== plan.slots.length) throw countError(plan, given.length);
  const args = Object.freeze(plan.slots.map((_, i): unknown => given[i]));
  const encoded = isSameKernel && changes.args === undefined ? undefined : [...args];
  if (encoded) readArguments(plan, encoded);

  // From here on no user code runs.
  if (!isSameKernel) setup.image.checkFor();
  setup.checkGrid(grid, work.root.partition);
  const record = plan.checks && (kept?.record ?? recordOf(work));
  const values = encoded ? packArguments(plan, encoded, work, record) : (kept?.values ?? []);
  if (!encoded) {
    for (const resource of kept?.operands ?? []) work.keep(resource);
    for (const block of previous?.graphMemory ?? []) work.graphMemory.add(block);
  }
  const operands = [...work.resources];
  const { window } = attributes;
  if (window && window === kept?.setup.attributes.window) work.keep(window.allocation);
  else if (window) work.use(window.allocation, window.what);
  work.parameters = { kernel, config, args };
  addLaunch(work, { setup, grid, values, operands, record });
}
