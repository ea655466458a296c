import type { Resource } from './resource.js';

/** How a {@link KernelHandle} is passed. */
export interface HandleDetails {
  /** Its parameter is a 64-bit integer, a pointer to an incomplete struct, or a struct. */
  readonly passedAs: 'integer' | 'pointer' | 'struct';
  /** Both are read anew at each launch. */
  readonly bytes: Uint8Array;
  readonly resource: Resource;
}

/** It runs no user code, and look-alikes do not pass. */
export let handleDetailsOf: (value: unknown) => HandleDetails | undefined;

declare const passing: unique symbol;

/** An object of CUDA's that a kernel takes by value, such as a texture or a graph's condition. */
export abstract class KernelHandle<
  PassedAs extends 'integer' | 'pointer' | 'struct' = 'integer' | 'pointer' | 'struct',
> {
  /** @internal */
  declare readonly [passing]: PassedAs;
  readonly #details: HandleDetails;

  static {
    handleDetailsOf = (value) =>
      typeof value === 'object' && value !== null && #details in value ? value.#details : undefined;
  }

  /** @internal */
  protected constructor(details: HandleDetails & { readonly passedAs: PassedAs }) {
    this.#details = details;
  }
}

export function bytesOfHandle(handle: bigint): Uint8Array {
  return new Uint8Array(BigUint64Array.of(handle).buffer);
}
