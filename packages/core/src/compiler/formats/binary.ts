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

  /** Throws unless the range lies within the bytes. */
  part(offset: bigint | number, length: bigint | number): Buffer {
    // A sum that is too large to be exact is out of bounds anyway.
    const end = Number(offset) + Number(length);
    if (end > this.bytes.length) {
      const problem = `it has ${this.bytes.length} bytes of ${BigInt(offset) + BigInt(length)}`;
      throw invalidCode(`${this.what} is cut short or damaged: ${problem}`);
    }
    return this.bytes.subarray(Number(offset), end);
  }

  damaged(problem: string): TypeError {
    return invalidCode(`${this.what} is damaged: ${problem}`);
  }
}

/** Where each of a table's rows begins. */
export function rowsOf(table: Uint8Array, size: number): number[] {
  const starts: number[] = [];
  for (let at = 0; at + size <= table.length; at += size) starts.push(at);
  return starts;
}
