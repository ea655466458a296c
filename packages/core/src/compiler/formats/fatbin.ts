/*
 * NVIDIA does not document the layout. This is what nvcc and nvFatbin write, in little-endian order.
 *
 *   Header  0 magic   6 its own size (16 bits)   8 the size of the entries (64)
 *   Entry   0 kind (16)   4 its header's size (32)   8 its body's size (64)
 *           16 the compressed size (32)   24 minor and major version (16 each)
 *           28 architecture (32)   40 flags (64)   56 the size once expanded (64)
 */
import * as zstd from 'fzstd';
import { outOfRange } from '../../common/errors.js';
import { Binary, startsWith } from './binary.js';
import { type Form, invalidCode, opaque, type Unit, type Variant } from './contents.js';
import { readCubin } from './cubin.js';
import { decompressLz4 } from './lz4.js';
import { decodeText, readPtx } from './ptx.js';

export const fatbinMagic = 'P\xedU\xba';

const headerSize = 16;
const entryHeaderSize = 64;
const maxExpandedBytes = 2 ** 30;
const forms: Partial<Record<number, Form>> = { 1: 'ptx', 2: 'cubin', 8: 'ltoir' };
const flag = { lz4: 0x2000, zstd: 0x8000, scrambled: 0x10000, a: 0x100000, f: 0x200000 };

interface StoredEntry {
  readonly header: Buffer;
  readonly body: Buffer;
}

function expandedSize({ header }: StoredEntry): number {
  return header.readUInt32LE(40) & (flag.lz4 | flag.zstd) ? Number(header.readBigUInt64LE(56)) : 0;
}

function expand(entry: StoredEntry): Buffer {
  if (expandedSize(entry) === 0) return entry.body;
  const compressed = entry.body.subarray(0, entry.header.readUInt32LE(16));
  const output = Buffer.alloc(expandedSize(entry));
  // This may load fzstd, and a failure to do so is no damage.
  const decompress = entry.header.readUInt32LE(40) & flag.lz4 ? decompressLz4 : zstd.decompress;
  try {
    decompress(compressed, output);
  } catch {
    throw invalidCode('The fatbin is damaged: an entry does not decompress');
  }
  return output;
}

function readEntry(entry: StoredEntry): Variant[] {
  const { header } = entry;
  const form = forms[header.readUInt16LE(0)];
  if (!form) return [];
  const flags = header.readUInt32LE(40);
  const arch = `sm_${header.readUInt32LE(28)}${flags & flag.a ? 'a' : flags & flag.f ? 'f' : ''}`;
  const version = `${header.readUInt16LE(26)}.${header.readUInt16LE(24)}`;
  if (form === 'ltoir' || flags & flag.scrambled) return [{ ...opaque, form, arch, version }];
  const bytes = expand(entry);
  return [{ ...(form === 'cubin' ? readCubin(bytes) : readPtx(decodeText(bytes))), arch }];
}

function storedEntries(contents: Buffer): StoredEntry[] {
  const file = new Binary('The fatbin', contents);
  const entries: StoredEntry[] = [];
  for (let at = 0; at < contents.length;) {
    const fixed = file.part(at, entryHeaderSize);
    const header = file.part(at, fixed.readUInt32LE(4));
    if (header.length < entryHeaderSize) throw file.damaged("an entry's header is too short");
    const body = file.part(at + header.length, fixed.readBigUInt64LE(8));
    entries.push({ header, body });
    at += header.length + body.length;
  }
  return entries;
}

/** One unit for each fatbin. A section of a host object can have several, with zeros between. */
export function readFatbins(bytes: Uint8Array): Unit[] {
  if (!startsWith(bytes, fatbinMagic)) throw invalidCode('The bytes are not a fatbin');
  const file = new Binary('The fatbin', bytes);
  const fatbins: StoredEntry[][] = [];
  for (let at = 0; at >= 0; at = file.bytes.indexOf(fatbinMagic, at, 'latin1')) {
    const header = file.part(at, headerSize);
    if (header.readUInt16LE(6) !== headerSize)
      throw file.damaged('its header gives the wrong size');
    const contents = file.part(at + headerSize, header.readBigUInt64LE(8));
    fatbins.push(storedEntries(contents));
    at += headerSize + contents.length;
  }
  const size = fatbins.flat().reduce((sum, entry) => sum + expandedSize(entry), 0);
  if (size > maxExpandedBytes) {
    throw outOfRange("A fatbin's expanded size", `at most ${maxExpandedBytes} bytes`, size);
  }
  return fatbins.map((entries) => entries.flatMap(readEntry));
}
