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
    // Exact wherever the sum could be within the bytes.
    const end = Number(offset) + Number(length);
    if (end > this.bytes.length) {
      const problem = `it has ${this.bytes.length} bytes of ${BigInt(offset) + BigInt(length)}`;
      throw invalidCode(`${this.what} is cut short or damaged: ${problem}`);
    }
    return this.bytes.subarray(Number(offset), end);
  }

  expect(condition: unknown, problem: string): asserts condition {
    if (!condition) throw invalidCode(`${this.what} is damaged: ${problem}`);
  }
}

/** For tables, whose numbers it reads far faster than a Buffer for each row would. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Where each of a table's rows begins. */
export function rowsOf(table: Uint8Array, size: number): number[] {
  const starts: number[] = [];
  for (let at = 0; at + size <= table.length; at += size) starts.push(at);
  return starts;
}
