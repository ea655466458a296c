// The records of `.nv.info`: a format, an attribute, and 16 bits that may be a value's length.

export const infoSection = 0x70000000;
export const attributes = { leastStack: 0x12, registers: 0x2f };

const sizedFormat = 4;

export interface InfoRecord {
  readonly attribute: number;
  /** Undefined in the short formats. */
  readonly value: Buffer | undefined;
}

/** Undefined if the section is not a whole number of records. */
export function readInfo(body: Buffer): InfoRecord[] | undefined {
  const records: InfoRecord[] = [];
  let at = 0;
  while (at + 4 <= body.length) {
    const format = body.readUInt8(at);
    if (format < 1 || format > sizedFormat) return undefined;
    const end = at + 4 + (format === sizedFormat ? body.readUInt16LE(at + 2) : 0);
    const value = format === sizedFormat ? body.subarray(at + 4, end) : undefined;
    records.push({ attribute: body.readUInt8(at + 1), value });
    at = end;
  }
  return at === body.length ? records : undefined;
}
