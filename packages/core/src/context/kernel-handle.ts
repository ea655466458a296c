import type { Usable } from './driver-stream.js';

type PassedAs = 'integer' | 'pointer' | 'struct';

export declare const passedAs: unique symbol;

/** An object of CUDA's that a kernel takes by value, such as a texture or a graph's condition. */
export interface KernelHandle<
  As extends 'integer' | 'pointer' | 'struct' = 'integer' | 'pointer' | 'struct',
> {
  /** @hidden */
  readonly [passedAs]: As;
}

/** How a {@link KernelHandle} is passed. */
export interface HandleDetails {
  /** Its parameter is a 64-bit integer, a pointer to an incomplete struct, or a struct. */
  readonly passedAs: PassedAs;
  /** Both are read anew at each launch. */
  readonly bytes: Uint8Array;
  readonly resource: Usable;
  /** If set, no kernel can take it, since it "must be" this. */
  readonly expected?: string | undefined;
}

/** Looking one up runs no user code, and look-alikes do not pass. */
export const kernelHandles = new WeakMap<object, HandleDetails>();

export function bytesOfHandle(handle: bigint): Uint8Array {
  return new Uint8Array(BigUint64Array.of(handle).buffer);
}
