// The ids of communicators, and the addresses in them.
import { createHash, randomBytes } from 'node:crypto';
import { ncclGetUniqueId } from '@cuda-ts/bindings/nccl';
import { checkBoolean, checkOptions, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import type { Address, Meeting } from './messages.js';
import type { IdOptions } from './types.js';

export function parseAddress(what: string, text: unknown): Address {
  const expected = "a host and a port, such as 'node1:29600'";
  if (typeof text !== 'string') throw wrongType(what, expected, text);
  const [, name, ipv6, digits] = /^(?:([\w.-]+)|\[([\da-f:.]+)\]):(\d{1,5})$/i.exec(text) ?? [];
  const [host, port] = [name ?? ipv6, Number(digits)];
  if (!host || port < 1 || port > 65535) throw wrongValue(what, expected, text);
  return { host, port };
}

/**
 * A socket in Linux's abstract namespace. Unlike a port, it cannot be taken already, and unlike a
 * file it goes with its process.
 */
export function localAddress(job: string): Address {
  const name = createHash('sha256').update(`address ${job}`).digest('hex');
  return { path: `\0cuda-ts-${name}` };
}

export function createId(options: IdOptions): string {
  checkOptions('createId', options, ['address', 'native']);
  const { address, native = false } = options;
  if (checkBoolean('native', native)) {
    if (address === undefined) return Buffer.from(ncclGetUniqueId()).toString('hex');
    const advice = 'NCCL_SOCKET_IFNAME tells NCCL where to listen';
    throw wrongValue('address', 'left out for a native id', address, advice);
  }
  if (address !== undefined) parseAddress('address', address);
  return `cuda-ts:${randomBytes(16).toString('hex')}${address === undefined ? '' : `@${address}`}`;
}

/** White space around it is ignored, since an id often comes from a file or a pipe. */
export function parseId(id: unknown): Meeting | Uint8Array {
  const expected = "a string from Communicator.createId(), or NCCL's own id as 256 hex digits";
  if (typeof id !== 'string') throw wrongType('id', expected, id);
  const text = id.trim();
  if (/^[\da-f]{256}$/i.test(text)) return Uint8Array.from(Buffer.from(text, 'hex'));
  const [, secret, address] = /^cuda-ts:([\da-f]{32})(?:@(.+))?$/.exec(text) ?? [];
  // Most of a damaged id is still the secret.
  if (!secret) throw wrongValue('id', expected, text.length > 12 ? `${text.slice(0, 12)}…` : id);
  return {
    secret,
    address: address ? parseAddress('The address in id', address) : localAddress(secret),
  };
}
