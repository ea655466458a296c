import { invalidCode } from './contents.js';

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function startsWith(bytes: Uint8Array, magic: string): boolean {
  return asBuffer(bytes).toString('latin1', 0, magic.length) === magic;
}

/** Bytes that claim to be in some format, and are not trusted to be. */
export class Binary {
  readonly bytes: Buffer;

  constructor(
    /** Such as `'The cubin'`. */
    readonly what: string,
    bytes: Uint8Array,
  ) {
    this.bytes = asBuffer(bytes);
  }

  part(offset: bigint | number, length: bigint | number): Buffer {
    const end = BigInt(offset) + BigInt(length);
    if (end > this.bytes.length) {
      const problem = `it has ${this.bytes.length} bytes of ${end}`;
      throw invalidCode(`${this.what} is cut short or damaged: ${problem}`);
    }
    return this.bytes.subarray(Number(offset), Number(end));
  }

  expect(condition: unknown, problem: string): asserts condition {
    if (!condition) throw invalidCode(`${this.what} is damaged: ${problem}`);
  }
}

/** A table's rows, each of `size` bytes. */
export function* rowsOf(table: Buffer, size: number): Generator<Buffer> {
  for (let at = 0; at + size <= table.length; at += size) yield table.subarray(at, at + size);
}
