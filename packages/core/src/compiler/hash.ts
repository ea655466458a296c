let hash: ((algorithm: string, data: string | Uint8Array) => string) | undefined;

/** SHA-256 in hexadecimal. One call costs less than half as much as making a `Hash`. */
export function hashOf(data: string | Uint8Array): string {
  return (hash ??= process.getBuiltinModule('node:crypto').hash)('sha256', data);
}
