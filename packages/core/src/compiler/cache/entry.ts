/*
 * The stored form of a cache entry.
 *
 *   0   "cts-hit\0"
 *   8   the format's version, in 32 bits, little-endian
 *   12  the key's 32 bytes, so that an entry under another key is not taken
 *   44  what ObjectCode.serialize() writes, with its own version and checksum
 */
import { hasCode } from '../../common/errors.js';
import type { CodeParts } from '../parts.js';
import { deserializeParts, serializeParts } from '../serialized.js';

const version = 1;

function headerOf(key: string): Buffer {
  // Pooled memory is quicker to get, and all 44 bytes are written below.
  const header = Buffer.allocUnsafe(44);
  header.write('cts-hit\0', 'latin1');
  header.writeUInt32LE(version, 8);
  header.write(key, 12, 'hex');
  return header;
}

export function writeEntry(key: string, parts: CodeParts): Uint8Array {
  // A cache hit runs no compiler, so it has no precompiled header to report on.
  return new Uint8Array(
    Buffer.concat([headerOf(key), serializeParts({ ...parts, pchStatus: undefined })]),
  );
}

/** Undefined if it is damaged, or in a format that we do not know. */
export function readEntry(key: string, entry: Uint8Array): CodeParts | undefined {
  const header = headerOf(key);
  if (!header.equals(entry.subarray(0, header.length))) return undefined;
  try {
    return deserializeParts(entry.subarray(header.length));
  } catch (error) {
    if (hasCode(error, 'ERR_INVALID_CODE')) return undefined;
    throw error;
  }
}
