import { show, withCode, wrongType } from '../common/errors.js';
import type { Resource } from '../context/resource.js';
import { countError, readArguments, writeArguments } from '../execution/arguments.js';
import { driverAttributes } from '../execution/attributes.js';
import { checkKeys, copyConfig, isSizeKey, type LaunchConfig } from '../execution/config.js';
import type { EntryPoint } from '../execution/entry-point.js';
import { Launchable } from '../execution/launchable.js';
import type { Plan } from '../execution/plan.js';
import { checkShape, readShape, type Shape } from '../execution/shape.js';
import { Work } from './work.js';

/** A kernel node, as far as an update can leave it unchanged. By then any part may be closed. */
export interface KernelCall {
  readonly launchable: Launchable;
  readonly entryPoint: EntryPoint;
  readonly shape: Shape;
  readonly values: Uint8Array[];
  /** What the arguments use. */
  readonly operands: readonly Resource[];
}

interface KernelParameters {
  readonly kernel?: unknown;
  readonly config?: unknown;
  readonly args?: unknown;
}

/** The last argument, however narrow, may be written as 8 bytes. */
const slack = 8;

/** Each argument's bytes, as the bindings take them. */
export function splitValues({ slots }: Plan, { buffer, byteOffset }: DataView): Uint8Array[] {
  return slots.map((slot) => new Uint8Array(buffer, byteOffset + slot.offset, slot.parameter.size));
}

function packArguments(plan: Plan, args: unknown[], work: Work): Uint8Array[] {
  const { slots } = plan;
  const bytes = Buffer.allocUnsafe(slots.reduce((sum, slot) => sum + slot.parameter.size, slack));
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  writeArguments(data, slots, args, work);
  return splitValues(plan, data);
}

/** The work of a kernel that runs and uses only its arguments, with others that have been checked. */
export function withArguments(
  { root, parameters, call, code, traits, operations }: Work,
  args: readonly unknown[],
  values: Uint8Array[],
  operands: readonly Resource[],
): Work {
  const { launchable, entryPoint, shape } = call as KernelCall;
  const work = new Work(root, 'kernel', { ...parameters, args });
  work.call = { launchable, entryPoint, shape, values, operands };
  for (const operand of operands) work.resources.add(operand);
  for (const each of code) work.code.add(each);
  for (const trait of traits) work.traits.add(trait);
  work.addKernel(entryPoint, shape, values, operations[0]?.attributes ?? []);
  return work;
}

function refuseEvents(config: LaunchConfig): void {
  const edges = { programmaticEvent: 'programmatic', launchCompletionEvent: 'launchCompletion' };
  for (const [key, edge] of Object.entries(edges)) {
    if (config[key as keyof typeof edges] === undefined) continue;
    const message =
      `${key} is for streams. ` +
      `In a graph, write definition.connect(from, to, { type: ${show(edge)} })`;
    throw withCode('ERR_UNSUPPORTED_OPTION', new TypeError(message));
  }
}

/** Checks what `changes` gives as a launch would, and takes the rest from `previous`. */
export function planKernel(work: Work, changes: KernelParameters, previous?: Work): void {
  const { context } = work;
  const old = (previous?.parameters ?? {}) as KernelParameters;
  const { kernel = old.kernel } = changes;
  const isSameKernel = previous !== undefined && kernel === old.kernel;
  const kept = previous?.call;
  const launchable = Launchable.of(kernel, context);

  let [config, shape] = [old.config as LaunchConfig, kept?.shape];
  if (changes.config !== undefined || !shape) {
    checkKeys(changes.config as LaunchConfig);
    const changed = copyConfig(changes.config as LaunchConfig);
    config = Object.freeze({ ...config, ...changed });
    refuseEvents(config);
    // The attributes that stay are not read again, since an access policy's memory may be closed.
    const attributes = Object.keys(changed).every(isSizeKey) ? shape?.attributes : undefined;
    shape = readShape(context, config, attributes);
  }
  const given = changes.args === undefined ? old.args : changes.args;
  if (!Array.isArray(given)) throw wrongType('args', 'an array', given);
  const { plan } = launchable;
  if (given.length !== plan.slots.length) throw countError(plan, given.length);
  const args = Object.freeze(plan.slots.map((_, i): unknown => given[i]));
  const encoded = isSameKernel && changes.args === undefined ? undefined : [...args];
  if (encoded) readArguments(plan, encoded);

  // From here on no user code runs.
  if (!isSameKernel) launchable.code.checkFor(context, 'kernel');
  const entryPoint = isSameKernel && kept ? kept.entryPoint : launchable.in(context);
  if (!isSameKernel || shape !== kept?.shape) checkShape(entryPoint, shape, work.root.partition);
  let values = kept?.values ?? [];
  if (encoded) {
    values = packArguments(plan, encoded, work);
  } else {
    for (const resource of kept?.operands ?? []) work.keep(resource);
    for (const block of previous?.graphMemory ?? []) work.graphMemory.add(block);
  }
  work.call = { launchable, entryPoint, shape, values, operands: [...work.resources] };
  work.parameters = { kernel, config, args };
  work.code.add(launchable.code);

  const { window } = shape.attributes;
  if (window && window === kept?.shape.attributes.window) work.keep(window.allocation);
  else if (window) work.use(window.allocation, window.what);
  if (config.priority !== undefined) work.traits.add('priorities');
  if (shape.grid.includes(0)) return;
  work.addKernel(entryPoint, shape, values, driverAttributes(shape.attributes));
}
