// pngjs believes the size that a file claims, so a file is checked before pngjs sees it.
import { promisify } from 'node:util';
import { inflate } from 'node:zlib';
import { PNG } from 'pngjs';
import { Refusal } from './refusal.js';

/** Four bytes for each pixel, row by row. */
export interface Image {
  width: number;
  height: number;
  data: Uint8Array;
}

const longestSide = 2048;
const signatureAndHeaderTag = Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
const headerEnd = 33;
const channelsOfColorType: Record<number, number> = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };

/** How many bytes the header says that the pixel data inflates to. */
function claimedByteLength(file: Buffer): number {
  if (file.length < headerEnd || !file.subarray(0, 16).equals(signatureAndHeaderTag)) {
    throw new Refusal(415, 'The body must be a PNG file.');
  }
  const [width, height] = [file.readUInt32BE(16), file.readUInt32BE(20)];
  const [depth = 0, colorType = 0, , , interlace] = file.subarray(24, 29);
  const channels = channelsOfColorType[colorType];
  if (Math.max(width, height) > longestSide) {
    throw new Refusal(413, `An image may have at most ${longestSide} pixels a side.`);
  }
  if (interlace) throw new Refusal(415, 'Interlaced files are not supported.');
  if (!width || !height || !channels || depth > 16) throw new Error('Its header is invalid');
  return height * (1 + Math.ceil((width * channels * depth) / 8));
}

function compressedPixels(file: Buffer): Buffer {
  const pieces: Buffer[] = [];
  const seen = new Set(['IHDR']);
  // A chunk is its length, its type, its data and a checksum.
  for (let at = headerEnd; at < file.length; at += 12 + file.readUInt32BE(at)) {
    const type = file.toString('latin1', at + 4, at + 8);
    const length = file.readUInt32BE(at);
    // A second header would replace the size that was checked, and palettes would pile up.
    if (seen.has(type) || (type === 'PLTE' && length > 768)) throw new Error(`A bad ${type} chunk`);
    if (type === 'PLTE') seen.add(type);
    if (type === 'IDAT') pieces.push(file.subarray(at + 8, at + 8 + length));
  }
  return Buffer.concat(pieces);
}

export async function decode(file: Buffer): Promise<Image> {
  try {
    const maxOutputLength = claimedByteLength(file);
    // Where data is missing, pngjs would make pixels of uninitialized memory.
    const { length } = await promisify(inflate)(compressedPixels(file), { maxOutputLength });
    if (length < maxOutputLength) throw new Error('Pixels are missing');
    return PNG.sync.read(file);
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(400, 'The PNG file is damaged.');
  }
}

export function encode({ width, height, data }: Image): Buffer {
  const png = new PNG({ width, height });
  png.data.set(data);
  return PNG.sync.write(png);
}
