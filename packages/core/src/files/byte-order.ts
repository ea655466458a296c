// Turns big-endian elements into little-endian ones, which is all that a GPU reads.
import type { Steps } from '../common/steps.js';
import { shareEventLoop } from '../transfer/turns.js';
import { arrayOf, isBigEndian, structOf } from '../views/composites.js';
import type { ElementType } from '../views/dtype.js';

/** About what a loop over records swaps in half a millisecond. */
const sliceBytes = 128 * 1024;

/** The same type, with the same layout, in little-endian. */
export function nativeType(type: ElementType): ElementType {
  if (!isBigEndian(type)) return type;
  if (type.form === 'sequence') return arrayOf(nativeType(type.element), type.length);
  if (type.form !== 'struct') return type.form === 'swapped' ? type.native : type;
  const members = type.members.map((member) => ({ ...member, type: nativeType(member.type) }));
  return structOf(members, { itemSize: type.itemSize, alignment: type.alignment });
}

/** Swaps `count` values of a type, which lie `stride` bytes apart from `start` on. */
function swap(
  type: ElementType,
  bytes: Buffer,
  start: number,
  count: number,
  stride: number,
): void {
  if (type.itemSize === 0 || !isBigEndian(type)) return;
  const end = start + count * stride;
  if (type.form === 'struct') {
    for (const member of type.members)
      swap(member.type, bytes, start + member.offset, count, stride);
  } else if (type.form === 'sequence') {
    const { element, length } = type;
    for (let at = start; at < end; at += stride) swap(element, bytes, at, length, element.itemSize);
  } else if (type.form === 'swapped' && stride === type.itemSize) {
    bytes.subarray(start, end)[`swap${8 * type.word}` as 'swap16' | 'swap32' | 'swap64']();
  } else if (type.form === 'swapped') {
    for (let offset = 0; offset < type.itemSize; offset += type.word) {
      for (let at = start + offset; at < end; at += stride) reverse(bytes, at, at + type.word - 1);
    }
  }
}

function reverse(bytes: Buffer, first: number, last: number): void {
  for (let i = first, j = last; i < j; i++, j--) {
    const byte = bytes[i] as number;
    bytes[i] = bytes[j] as number;
    bytes[j] = byte;
  }
}

/** Converts whole elements of `type` to {@link nativeType}, in place. */
export function* toNativeOrder(type: ElementType, elements: Uint8Array): Steps<void> {
  if (!isBigEndian(type)) return;
  const bytes = Buffer.from(elements.buffer, elements.byteOffset, elements.length);
  const { itemSize } = type;
  const step = Math.ceil(sliceBytes / itemSize) * itemSize;
  for (let start = 0; start < bytes.length; start += step) {
    yield* shareEventLoop();
    swap(type, bytes, start, Math.min(step, bytes.length - start) / itemSize, itemSize);
  }
}
