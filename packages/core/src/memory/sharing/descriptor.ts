// What the descriptors of arrays, pools and events have in common.
import { checkString, isRecord } from '../../common/checks.js';
import { hashOf } from '../../common/digest.js';
import { show, withCode, wrongDevice, wrongType } from '../../common/errors.js';
import type { Context } from '../../context/context.js';
import { allGpus } from '../../context/gpu.js';
import { badDescriptor, checkFields } from './errors.js';
import { checkAddressText, checkHandle, checkOrigin, checkPool } from './fields.js';
import type { Origin } from './lease.js';

/** Plain JSON that stands for something on a GPU, in another thread or process. */
export interface Descriptor<Type extends string> {
  /** What it stands for. */
  readonly type: Type;
  /** Of this format. */
  readonly version: 1;
  /** The UUID of the GPU in hexadecimal, since ordinals differ between processes. */
  readonly gpu: string;
  /** Through this an importer keeps it alive. */
  readonly origin: Origin;
  /** Covers all the other fields. It detects damage, and is no defence against forgery. */
  readonly checksum: string;
}

/** Whatever carries the JSON may reorder its keys. */
function checksumOf(fields: object): string {
  const text = JSON.stringify(fields, (_, value: unknown) =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return hashOf(text).slice(0, 32);
}

export function createDescriptor<const Type extends string, Body extends object>(
  type: Type,
  context: Context,
  origin: Origin,
  body: Body,
): Descriptor<Type> & Body {
  const fields = { type, version: 1 as const, gpu: context.gpu.uuid, origin, ...body };
  return JSON.parse(JSON.stringify({ ...fields, checksum: checksumOf(fields) })) as never;
}

function copyOf(shared: object): Record<string, unknown> {
  try {
    return JSON.parse(JSON.stringify(shared)) as Record<string, unknown>;
  } catch (error) {
    throw badDescriptor('it is not plain JSON', error);
  }
}

/** Returns a copy, in which nothing can change or run once it has been checked. */
export function readDescriptor<Shared extends Descriptor<string>>(
  type: Shared['type'],
  context: Context,
  shared: unknown,
): Shared {
  if (!isRecord(shared)) {
    const advice = shared instanceof Promise ? 'Is an await missing?' : undefined;
    throw wrongType('shared', `the descriptor of a shared ${type}`, shared, advice);
  }
  const { checksum, ...fields } = copyOf(shared);
  if (fields.type !== type) throw badDescriptor(`its type is ${show(fields.type)}, not '${type}'`);
  if (fields.version !== 1) throw badDescriptor(`its version is ${show(fields.version)}, not 1`);
  if (checksum !== checksumOf(fields)) throw badDescriptor('it has changed since it was made');
  checkFields(() => {
    checkString('gpu', fields.gpu);
    if (type === 'pool') checkPool('pool', fields);
    else checkOrigin('origin', fields.origin);
    if (type === 'event') {
      checkAddressText(fields.address);
      checkHandle('handle', fields.handle);
    }
  });
  if (fields.gpu === context.gpu.uuid) return fields as unknown as Shared;
  const home = allGpus().find(({ uuid }) => uuid === fields.gpu);
  if (home) throw wrongDevice(`The shared ${type}`, home, context.gpu, 'importer');
  const message = `The shared ${type} is on a GPU that this process does not see (CUDA_VISIBLE_DEVICES)`;
  throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('base64');
}

export function fromBase64(text: string): Uint8Array {
  return Buffer.from(text, 'base64');
}
