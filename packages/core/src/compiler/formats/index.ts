import { type Contents, invalidCode } from './contents.js';
import { readCubin } from './cubin.js';
import { readPtx } from './ptx.js';

/** The forms that compiled code takes. */
export type CodeType = 'cubin' | 'ptx' | 'ltoir';

export const codeTypes: readonly CodeType[] = ['cubin', 'ptx', 'ltoir'];

const magic = { cubin: '7f454c46', ltoir: 'ed434e7f' };

function magicOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, 4)).toString('hex');
}

export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function detectType(bytes: Uint8Array): CodeType {
  if (magicOf(bytes) === magic.cubin) return 'cubin';
  if (magicOf(bytes) === magic.ltoir) return 'ltoir';
  if (Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes('.version')) return 'ptx';
  throw invalidCode('The bytes are not a cubin, LTO-IR or PTX in UTF-8');
}

/** LTO-IR is opaque: only linking it shows what it holds. */
export function readContents(type: CodeType, bytes: Uint8Array): Contents {
  if (type === 'cubin') return readCubin(bytes);
  if (type === 'ptx') return readPtx(decodeText(bytes));
  if (magicOf(bytes) !== magic.ltoir) throw invalidCode('The bytes are not LTO-IR');
  return { kernels: [], exclusiveSymbols: [], relocatable: true };
}
