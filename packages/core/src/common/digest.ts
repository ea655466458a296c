import { createHash, hash } from 'node:crypto';

/** SHA-256 of several parts, each preceded by its length. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): Buffer {
  const sha256 = createHash('sha256');
  for (const part of parts) sha256.update(`${Buffer.byteLength(part)}:`).update(part);
  return sha256.digest();
}

/** SHA-256 in hexadecimal. One call costs less than half as much as making a `Hash`. */
export function hashOf(data: string | Uint8Array): string {
  return hash('sha256', data);
}
