import { type DType, elementType, type ElementType } from './dtype.js';
import { checkBounds, isDense, type Layout, sizeOf } from './layout.js';
import type { DeviceStorage } from './storage.js';
import { checkAttached, dtypeOf, isTypedArray, type TypedArray } from './typed-arrays.js';

/** The memory under a view. Exactly one of `device` and `host` is set. */
export interface Source {
  readonly device: DeviceStorage | undefined;
  readonly host: TypedArray | undefined;
  /** The object whose collection would free the memory. */
  readonly owner: object;
}

/** All that is known of a buffer or a view, worked out once so that a launch only compares. */
export class Region implements Layout {
  readonly shape: readonly number[];
  readonly byteStrides: readonly number[];
  readonly byteOffset: number;
  readonly byteLength: number;
  readonly contiguous: boolean;
  /** Whether its first element lies where a kernel can load it. */
  readonly aligned: boolean;
  /** Its type if it is in CUDA memory, contiguous, aligned and writable: all a kernel can ask. */
  readonly plainType: ElementType | undefined;
  readonly device: DeviceStorage | undefined;
  /** Of the first element, in CUDA memory. 0 for JavaScript memory. */
  readonly address: bigint;
  /** The address again, as two 32-bit halves, which V8 stores much faster than a bigint. */
  readonly addressLow: number;
  readonly addressHigh: number;

  constructor(
    readonly source: Source,
    /** Undefined for the untyped bytes of a buffer. */
    readonly type: ElementType | undefined,
    layout: Layout,
    readonly readonly: boolean,
  ) {
    const itemSize = type?.itemSize ?? 1;
    this.shape = Object.freeze(layout.shape);
    this.byteStrides = Object.freeze(layout.byteStrides);
    this.byteOffset = layout.byteOffset;
    this.byteLength = sizeOf(layout.shape) * itemSize;
    this.contiguous = isDense(layout, itemSize);
    this.aligned = layout.byteOffset % (type?.alignment ?? 1) === 0;
    this.device = source.device;
    this.plainType =
      source.device && this.contiguous && this.aligned && !readonly ? type : undefined;
    this.address = source.device ? source.device.address + BigInt(layout.byteOffset) : 0n;
    this.addressLow = Number(BigInt.asIntN(32, this.address));
    this.addressHigh = Number(BigInt.asIntN(32, this.address >> 32n));
  }

  get dtype(): DType {
    return this.type?.dtype ?? 'uint8';
  }

  /** The bytes of one element of JavaScript memory, which may have shrunk since the view was made. */
  hostElement(byteOffset = this.byteOffset): Uint8Array {
    const host = this.source.host as TypedArray;
    const itemSize = this.type?.itemSize ?? 1;
    checkAttached("The view's array", host);
    checkBounds({ shape: [], byteStrides: [], byteOffset }, itemSize, host.byteLength);
    return new Uint8Array(host.buffer, host.byteOffset + byteOffset, itemSize);
  }

  static ofTypedArray(what: string, array: TypedArray): Region {
    checkAttached(what, array);
    const type = elementType(what, dtypeOf(what, array));
    const layout = { shape: [array.length], byteStrides: [type.itemSize], byteOffset: 0 };
    return new Region({ device: undefined, host: array, owner: array }, type, layout, false);
  }
}

/** The region of a buffer or a view. It runs no user code, and look-alikes do not pass. */
export let regionOf: (value: unknown) => Region | undefined;

/** What buffers and views have in common. */
export abstract class Memory {
  readonly #region: Region;

  static {
    regionOf = (value) =>
      typeof value === 'object' && value !== null && #region in value ? value.#region : undefined;
  }

  /** @internal */
  protected constructor(makeRegion: (self: Memory) => Region) {
    this.#region = makeRegion(this);
  }

  /** The bytes that its elements take. */
  get byteLength(): number {
    return this.#region.byteLength;
  }

  /** Whether its CUDA memory has been released. */
  get closed(): boolean {
    return this.#region.source.device?.closed ?? false;
  }
}

/** The region of a buffer, a view or a typed array. */
export function anyRegionOf(what: string, value: unknown): Region | undefined {
  return isTypedArray(value) ? Region.ofTypedArray(what, value) : regionOf(value);
}
