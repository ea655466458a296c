import { updateProcessEntry } from '@cuda-ts/bindings/support';
import type { Context } from '../../context/context.js';
import { quietly } from '../../context/release.js';

/**
 * The driver gives every import of a pool or of a pointer the same handle, and ends them all at
 * the first release. So they are counted here, across all the threads of the process. It does count
 * the imports of a memory handle, but compute-sanitizer does not.
 */
export function counted(
  context: Context,
  key: string,
  open: () => bigint,
  close: (handle: bigint) => void,
): { handle: bigint; release: () => void } {
  let handle = 0n;
  const change = (by: number): void =>
    updateProcessEntry(key, (entry) => {
      const [before = '0', known] = entry ? entry.split(' ') : [];
      handle = known === undefined ? open() : BigInt(known);
      const count = Number(before) + by;
      // The entry goes even if this fails, or the next import would be given a dead handle.
      if (count === 0) quietly(context, () => close(handle));
      return count === 0 ? '' : `${count} ${handle}`;
    });
  change(1);
  return { handle, release: () => change(-1) };
}
