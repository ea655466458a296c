import type { DeviceArray, ObjectCode } from '@cuda-ts/core';
import type { FloatName } from '../types.js';

/**
 * Compressed rows, as cuSPARSE wants and does not check them: in range, sorted, and with each place
 * once. No user can reach these arrays, so they stay that way.
 */
export class Csr {
  constructor(
    readonly rows: number,
    readonly columns: number,
    /** Row `i` has the entries from `offsets[i]` to before `offsets[i + 1]`. */
    readonly offsets: DeviceArray<'int32'>,
    readonly indices: DeviceArray<'int32'>,
    readonly values: DeviceArray<FloatName>,
    /** Our kernel gives each row 2^laneBits threads. Undefined if some rows are too long for that. */
    readonly laneBits: number | undefined,
    /** Of kernels/sparse.cu. */
    readonly kernels: ObjectCode,
  ) {}

  close(): void {
    for (const array of [this.offsets, this.indices, this.values]) array.close();
  }
}
