declare const brand: unique symbol;

/** An opaque C handle. The brand keeps a stream from being passed as an event. */
export type Handle<Name extends string> = bigint & { readonly [brand]: Name };

/** JavaScript memory. A view stands for its own window, not for its whole buffer. */
export type Bytes = ArrayBufferView | ArrayBuffer;
