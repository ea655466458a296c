/*
 * The stored form of an ObjectCode. Numbers are unsigned, 32 bits and little-endian.
 *
 *   0   "cuda-ts\0"
 *   8   the format's version
 *   12  SHA-256 of all that follows
 *   44  the length of the description
 *   48  the description, as JSON in UTF-8: CodeParts without the bytes
 *   …   the code
 */
import { hashOf } from '../common/digest.js';
import { asBuffer } from './formats/binary.js';
import { invalidCode } from './formats/contents.js';
import type { CodeParts } from './parts.js';

const magic = 'cuda-ts\0';
const version = 2;
const at = { version: 8, digest: 12, descriptionLength: 44, description: 48 };

function checksumOf(file: Buffer): string {
  return hashOf(file.subarray(at.descriptionLength));
}

export function serializeParts({ bytes, ...rest }: CodeParts): Uint8Array<ArrayBuffer> {
  const description = Buffer.from(JSON.stringify(rest));
  const file = Buffer.concat([Buffer.alloc(at.description), description, bytes]);
  file.write(magic);
  file.writeUInt32LE(version, at.version);
  file.writeUInt32LE(description.length, at.descriptionLength);
  file.write(checksumOf(file), at.digest, 'hex');
  return new Uint8Array(file);
}

export function deserializeParts(stored: Uint8Array): CodeParts {
  const file = asBuffer(stored);
  if (file.length < at.description || file.toString('latin1', 0, magic.length) !== magic) {
    throw invalidCode('The bytes are not from ObjectCode.serialize()');
  }
  const found = file.readUInt32LE(at.version);
  if (found !== version) {
    throw invalidCode(`The code is in format ${found}, and this cuda-ts reads format ${version}`);
  }
  const end = at.description + file.readUInt32LE(at.descriptionLength);
  if (checksumOf(file) !== file.toString('hex', at.digest, at.descriptionLength)) {
    throw invalidCode('The serialized code is cut short or damaged');
  }
  const description = JSON.parse(file.toString('utf8', at.description, end)) as CodeParts;
  return Object.assign(description, { bytes: new Uint8Array(file.subarray(end)) });
}
