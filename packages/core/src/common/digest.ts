/** SHA-256 of several parts, each preceded by its length. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): Buffer {
  // Loaded here, as many programs never need it and the import takes milliseconds.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const part of parts) hash.update(`${Buffer.byteLength(part)}:`).update(part);
  return hash.digest();
}

let hash: ((algorithm: string, data: string | Uint8Array) => string) | undefined;

/** SHA-256 in hexadecimal. One call costs less than half as much as making a `Hash`. */
export function hashOf(data: string | Uint8Array): string {
  return (hash ??= process.getBuiltinModule('node:crypto').hash)('sha256', data);
}
