declare const brand: unique symbol;

/** An opaque C handle. The brand keeps a stream from being passed as an event. */
export type Handle<Name extends string> = bigint & { readonly [brand]: Name };

/** JavaScript memory. A view stands for its own window, not for its whole buffer. */
export type Bytes = ArrayBufferView | ArrayBuffer;

/**
 * A kernel's arguments: for each, its bytes (`Float32Array.of(2)`), or a bigint for an address or
 * any other 8 bytes. In place of the list, the address of a C array of pointers.
 */
export type KernelArguments = readonly (Bytes | bigint | null)[] | bigint | null;

/** A C function to be called in place of a JavaScript one. */
export interface NativeCallback {
  /** The function's address. It is trusted. */
  address: bigint;
  /** What C passes it as its user data. */
  userData?: bigint | null;
}
