import type { SystemCall } from '../context/module.js';
import { asBuffer } from './formats/binary.js';
import { type CodeParts, unitsOf } from './parts.js';

export function hasSystemCall(parts: CodeParts, name: SystemCall): boolean {
  // A search is many times faster than reading the code, but a fatbin may be compressed.
  const mayCall = parts.type === 'fatbin' || asBuffer(parts.bytes).includes(name);
  const variants = mayCall ? unitsOf(parts).flat() : [];
  return variants.some(({ externals }) => externals.includes(name));
}
