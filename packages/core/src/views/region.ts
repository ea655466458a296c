import { unnest } from './composites.js';
import { type DType, elementType, type ElementType } from './dtype.js';
import { denseLayout, denseStrides, isDense, type Layout, sizeOf } from './layout.js';
import type { DeviceStorage, Storage } from './storage.js';
import {
  checkAttached,
  dtypeOf,
  isTypedArray,
  trueByteLength,
  type TypedArray,
} from './typed-arrays.js';
import { type ByteRange, bytesOf } from './window.js';

/** The memory under a view. Exactly one of `device`, `host` and `foreign` is set. */
export interface Source {
  readonly device: DeviceStorage | undefined;
  readonly host: TypedArray | undefined;
  /** Host memory that neither JavaScript nor CUDA allocated. */
  readonly foreign?: Storage | undefined;
  /** The object whose collection would free the memory. */
  readonly owner: object;
  /** For borrowed memory, the object that the user named as its owner. */
  readonly lender?: unknown;
}

/** The `plainType` of untyped bytes that begin where an allocation would. */
export const wellAligned = { alignment: 256 } as const;

const word = new BigUint64Array(1);
const halves = new Int32Array(word.buffer);

function addressIn(storage: Storage | undefined, byteOffset: number): bigint {
  if (!storage) return 0n;
  return byteOffset === 0 ? storage.address : storage.address + BigInt(byteOffset);
}

/** All that is known of a buffer or a view, worked out once so that a launch only compares. */
export class Region implements Layout {
  // They are only declared, since defining each before it is set doubles the cost of making one.
  /** Its type if it is in CUDA memory, contiguous, aligned and writable: all a kernel can ask. */
  declare readonly plainType: object | undefined;
  declare readonly device: DeviceStorage | undefined;
  /** Its first address, as two 32-bit halves, which V8 stores much faster than a bigint. */
  declare readonly addressLow: number;
  declare readonly addressHigh: number;
  /** Undefined for JavaScript memory. */
  declare readonly storage: Storage | undefined;
  declare readonly source: Source;
  /** Undefined for the untyped bytes of a buffer. */
  declare readonly type: ElementType | undefined;
  declare readonly readonly: boolean;
  /** These two are frozen only when a user is given them, since that is slow. */
  declare readonly shape: readonly number[];
  declare readonly byteStrides: readonly number[];
  declare readonly byteOffset: number;
  declare readonly byteLength: number;
  declare readonly contiguous: boolean;
  /** Whether its first element lies where a kernel can load it. */
  declare readonly aligned: boolean;

  constructor(source: Source, type: ElementType | undefined, layout: Layout, readonly: boolean) {
    const { device } = source;
    const { byteOffset } = layout;
    const storage = device ?? source.foreign;
    const itemSize = type?.itemSize ?? 1;
    word[0] = addressIn(storage, byteOffset);
    const low = halves[0] as number;
    const contiguous = isDense(layout, itemSize);
    const aligned = (low & ((type?.alignment ?? 1) - 1)) === 0;
    const plain = type ?? ((low & (wellAligned.alignment - 1)) === 0 ? wellAligned : undefined);
    // What a launch reads comes first, to share a cache line.
    this.plainType = device && contiguous && aligned && !readonly ? plain : undefined;
    this.device = device;
    this.addressLow = low;
    this.addressHigh = halves[1] as number;
    this.storage = storage;
    this.source = source;
    this.type = type;
    this.readonly = readonly;
    this.shape = layout.shape;
    this.byteStrides = layout.byteStrides;
    this.byteOffset = byteOffset;
    this.byteLength = sizeOf(layout.shape) * itemSize;
    this.contiguous = contiguous;
    this.aligned = aligned;
  }

  /** Of the first element, and 0 for JavaScript memory. Sharing can move the storage. */
  get address(): bigint {
    return addressIn(this.storage, this.byteOffset);
  }

  get dtype(): DType {
    return this.type?.dtype ?? 'uint8';
  }

  get itemSize(): number {
    return this.type?.itemSize ?? 1;
  }

  get isHostAccessible(): boolean {
    return this.device?.kind !== 'device';
  }

  /** The part of each element that starts at `offset`, with the extents of an array as more axes. */
  part(type: ElementType, offset: number, vectors: Parameters<typeof unnest>[1]): Region {
    const { element, shape } = unnest(type, vectors);
    const layout = {
      shape: [...this.shape, ...shape],
      byteStrides: [...this.byteStrides, ...denseStrides(shape, element.itemSize)],
      byteOffset: this.byteOffset + (this.byteLength === 0 ? 0 : offset),
    };
    return new Region(this.source, element, layout, this.readonly);
  }

  static ofTypedArray(what: string, array: TypedArray): Region {
    checkAttached(what, array);
    const type = elementType(what, dtypeOf(what, array));
    // Node-API does not know a Float16Array.
    const isHalf = type.name === 'float16';
    const host = isHalf ? new Uint16Array(array.buffer, array.byteOffset, array.length) : array;
    const layout = denseLayout([trueByteLength(array) / type.itemSize], type.itemSize);
    return new Region({ device: undefined, host, owner: array }, type, layout, false);
  }
}

/** The region of a buffer or a view. It runs no user code, and look-alikes do not pass. */
export let regionOf: (value: unknown) => Region | undefined;
/** The same, but quicker for a buffer or a view, and very slow for anything else. */
export let likelyRegionOf: (value: unknown) => Region | undefined;

/** What buffers and views have in common. */
export abstract class Memory {
  readonly #region: Region;

  static {
    regionOf = (value) =>
      typeof value === 'object' && value !== null && #region in value ? value.#region : undefined;
    likelyRegionOf = (value) => {
      try {
        return (value as Memory).#region;
      } catch {
        return undefined;
      }
    };
  }

  /** @internal */
  protected constructor(makeRegion: (self: Memory) => Region) {
    this.#region = makeRegion(this);
  }

  /** The bytes that its elements take. */
  get byteLength(): number {
    return this.#region.byteLength;
  }

  /** Whether its memory has been released. JavaScript's never is. */
  get closed(): boolean {
    return this.#region.storage?.closed ?? false;
  }

  /**
   * A window on contiguous, writable memory that the host can reach. It copies nothing and waits
   * for no stream. The memory lasts until the window is collected, even if it is closed before.
   */
  bytes(range: ByteRange = {}): Uint8Array {
    return bytesOf(this.#region, range);
  }
}

/** The region of a buffer, a view or a typed array. */
export function anyRegionOf(what: string, value: unknown): Region | undefined {
  return isTypedArray(value) ? Region.ofTypedArray(what, value) : regionOf(value);
}
