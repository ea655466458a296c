/*
 * The stored form of an ObjectCode. Numbers are unsigned, 32 bits and little-endian.
 *
 *   0   "cuda-ts\0"
 *   8   the format's version
 *   12  SHA-256 of all that follows
 *   44  the length of the description
 *   48  the description, as JSON in UTF-8: { type, name, log, kernels }
 *   …   the code
 */
import { invalidCode } from './formats/contents.js';
import type { CodeType } from './formats/index.js';
import type { KernelRecord } from './kernel-table.js';

export interface CodeParts {
  readonly type: CodeType;
  readonly bytes: Uint8Array;
  /** What logs and errors call it. */
  readonly name: string;
  readonly log: string;
  readonly kernels: readonly KernelRecord[];
}

const magic = 'cuda-ts\0';
const version = 1;
const at = { version: 8, digest: 12, descriptionLength: 44, description: 48 };

function digestOf(file: Buffer): Buffer {
  // Loaded here, as most programs never serialize and the import takes milliseconds.
  const { createHash } = process.getBuiltinModule('node:crypto');
  return createHash('sha256').update(file.subarray(at.descriptionLength)).digest();
}

export function serializeParts({
  type,
  name,
  log,
  kernels,
  bytes,
}: CodeParts): Uint8Array<ArrayBuffer> {
  const description = Buffer.from(JSON.stringify({ type, name, log, kernels }));
  const file = Buffer.concat([Buffer.alloc(at.description), description, bytes]);
  file.write(magic);
  file.writeUInt32LE(version, at.version);
  file.writeUInt32LE(description.length, at.descriptionLength);
  digestOf(file).copy(file, at.digest);
  return new Uint8Array(file);
}

export function deserializeParts(stored: Uint8Array): CodeParts {
  const file = Buffer.from(stored);
  if (file.length < at.description || file.toString('latin1', 0, magic.length) !== magic) {
    throw invalidCode('The bytes are not from ObjectCode.serialize()');
  }
  const found = file.readUInt32LE(at.version);
  if (found !== version) {
    throw invalidCode(`The code is in format ${found}, and this cuda-ts reads format ${version}`);
  }
  const end = at.description + file.readUInt32LE(at.descriptionLength);
  if (!digestOf(file).equals(file.subarray(at.digest, at.descriptionLength))) {
    throw invalidCode('The serialized code is cut short or damaged');
  }
  const description = JSON.parse(file.toString('utf8', at.description, end)) as CodeParts;
  return { ...description, bytes: new Uint8Array(file.subarray(end)) };
}
