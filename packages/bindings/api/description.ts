/** How a pointer parameter is used, where its type alone does not say. */
export type Role =
  /** Points to one value that the call reads. */
  | { role: 'in' }
  /** A handle that is written even when the call fails, and is then put on the error. */
  | { role: 'outEvenOnFailure' }
  /** A string that may be null. */
  | { role: 'optionalString' }
  /** The same, but the library goes on using it. Each distinct one is kept for good. */
  | { role: 'keptString' }
  /** An input array. Its `count` parameter is filled in, and several arrays may share one. */
  | {
      role: 'array';
      count: string;
      /** Enumerators that we could not honour. */ refuses?: string[];
    }
  /** Input bytes, which the call copies. Without a `count` they describe their own length. */
  | { role: 'bytes'; count?: string }
  /** A buffer or an address, of which the call reads or writes `length` bytes before it returns. */
  | { role: 'hostRead' | 'hostWrite'; length: string }
  /** Memory in use after the call returns. JavaScript buffers can move or go, so only an address. */
  | { role: 'address' }
  /** An output whose length another function reports, given the same first argument. */
  | { role: 'fetchedBytes' | 'fetchedText'; sizedBy: string }
  /** A text output, with the `count` parameter that states its room. */
  | { role: 'textBuffer'; count: string; capacity: number }
  /** A value whose C type depends on the enum parameter `key`. */
  | { role: 'attributeIn' | 'attributeOut'; key: string; types: Record<string, string> };

/** Our corrections to what the generator would infer from a prototype. */
export interface FunctionDescription {
  parameters?: Record<string, Role>;
  /**
   * Gives the function an `.async` form. Calls that block on the CPU are limited in number, and
   * exit waits for them. Calls that block on the GPU may never return, so neither holds for them.
   */
  blocks?: 'cpu' | 'gpu';
  /** The status that means "not yet": the function returns false for it, and true for success. */
  notReady?: string;
  /** An older symbol with the same prototype and meaning, for libraries that lack the header's. */
  olderSymbol?: string;
  /** Called only from our C++, and not exported. */
  nativeOnly?: true;
}

/** All that the generator needs to know about one library besides its headers. */
export interface LibraryDescription {
  /** The entry point: `@cuda-ts/bindings/<name>`. */
  name: string;
  /** Its name in pathfinder. */
  file: string;
  header: string;
  /** The enum that its functions return. */
  status: string;
  /** NVIDIA's reference for it. */
  reference: string;
  /** The exported symbols that serve a function, best first. By default, the header's own. */
  symbols?: (name: string, major: number) => string[];
  /** Enums that no prototype mentions, such as flags passed as `unsigned int`. */
  enums?: string[];
  /** Macros to export, with their C types. */
  constants?: Record<string, string>;
  functions: Record<string, FunctionDescription>;
}
