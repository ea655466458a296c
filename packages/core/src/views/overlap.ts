import type { AccessRange } from '../context/history.js';
import type { Region } from './region.js';

function meet(a: AccessRange, b: AccessRange, distance: number): boolean {
  return a.start < b.end + distance && b.start + distance < a.end;
}

/** Whether the bytes from the first to the last of each have one in common. */
export function spansMeet(a: Region, b: Region): boolean {
  if (a.byteLength === 0 || b.byteLength === 0) return false;
  if (a.device && b.device && a.device !== b.device) {
    if (!a.device.isAlias && !b.device.isAlias) return false;
    // A buffer that has moved as it grew has its bytes at two addresses.
    if (a.device.mirrors(b.device)) return true;
  }
  const [first, second] = [a.range(false), b.range(false)];
  // By address, since the same memory can be imported twice.
  if (a.storage && b.storage) {
    return meet(first, second, Number(b.storage.address - a.storage.address));
  }
  const [one, other] = [a.source.host, b.source.host];
  if (!one || one.buffer !== other?.buffer) return false;
  return meet(first, second, other.byteOffset - one.byteOffset);
}
