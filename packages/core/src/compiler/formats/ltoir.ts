import { Binary, rowsOf, startsWith } from './binary.js';
import { invalidCode, opaque, type Variant } from './contents.js';

export const ltoirMagic = '\xedCN\x7f';

const fixedHeaderSize = 24;
const archField = 1;

/** Reads the header. The rest is scrambled, and only linking it shows what it holds. */
export function readLtoir(bytes: Uint8Array): Variant {
  if (!startsWith(bytes, ltoirMagic)) throw invalidCode('The bytes are not LTO-IR');
  const file = new Binary('The LTO-IR', bytes);
  const header = file.part(0, fixedHeaderSize);
  const [fieldsEnd, bodyStart] = [header.readUInt32LE(16), header.readUInt32LE(20)];
  file.part(bodyStart, 1);
  if (fieldsEnd <= fixedHeaderSize || fieldsEnd > bodyStart)
    throw file.damaged('its header is not in order');
  const table = file.bytes.subarray(fixedHeaderSize, fieldsEnd);
  const arch = rowsOf(table, 4).find((at) => table.readUInt16LE(at) === archField);
  if (arch === undefined) throw file.damaged('it names no architecture');
  const version = `${header.readUInt8(6)}.${header.readUInt8(7)}`;
  return { ...opaque, form: 'ltoir', arch: `sm_${table.readUInt16LE(arch + 2) / 10}`, version };
}
