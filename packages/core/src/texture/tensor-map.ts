import { inspect } from 'node:util';
import { cuTensorMapEncodeTiled, cuTensorMapReplaceAddress } from '@cuda-ts/bindings/driver';
import { closedError, notSupported, outOfRange, show, wrongValue } from '../common/errors.js';
import { type KernelHandle, kernelHandles, type passedAs } from '../context/kernel-handle.js';
import { isSameShape } from '../views/layout.js';
import type { StridedMemoryView } from '../views/view.js';
import { unsuitable } from '../work/operand.js';
import { checkBox, dataTypeOf, readTiling, type TensorMapOptions, type Tiling } from './tiling.js';
import {
  checkDenseRows,
  checkStart,
  checkStride,
  type TypedOperand,
  typedOperandOf,
} from './view-rules.js';

/** A view's axes as the map has them, in our order. The last has no stride. */
interface Axes {
  readonly extents: readonly number[];
  readonly strides: readonly number[];
}

function checkGroups(view: TypedOperand, group: number): void {
  const { shape, byteStrides, itemSize } = view.region;
  const isPacked = shape.at(-2) === 1 || byteStrides.at(-2) === group;
  if ((shape.at(-1) as number) * itemSize === group && isPacked) return;
  const expected = `end in groups of ${group} bytes that lie side by side, to be interleaved`;
  throw unsuitable('ERR_INVALID_ARG_VALUE', view, expected);
}

function axesOf(view: TypedOperand, { group }: Tiling): Axes {
  const { gpu } = view.allocation.context;
  if (gpu.properties.computeCapabilityMajor < 9) {
    throw notSupported(
      `A tensor map needs sm_90 or later, but device ${gpu.ordinal} is ${gpu.arch}`,
    );
  }
  const { shape } = view.region;
  const [fewest, most] = group ? [4, 6] : [1, 5];
  if (shape.length < fewest || shape.length > most) {
    const expected = `have ${fewest} to ${most} axes${group ? ' to be interleaved' : ''}`;
    throw unsuitable('ERR_INVALID_ARG_VALUE', view, expected);
  }
  checkDenseRows(view);
  if (group) checkGroups(view, group);
  const alignment = Math.max(group, 16);
  checkStart(view, alignment);
  const extents = group ? shape.slice(0, -1) : shape;
  if (extents.some((extent) => extent > 2 ** 32)) {
    throw outOfRange("view's shape", 'at most 2^32 on each axis', shape);
  }
  const strides = extents
    .slice(0, -1)
    .map((extent, axis) => (extent === 1 ? 0 : checkStride(view, axis, alignment)));
  if (strides.some((stride) => stride >= 2 ** 40)) {
    throw outOfRange("view's byte strides", 'below 2^40', strides);
  }
  return { extents, strides };
}

/**
 * Describes a view to the tensor memory accelerator of sm_90 and later, which copies tiles of it to
 * and from shared memory. Pass it for a `const __grid_constant__ CUtensorMap`. Like a view, it needs
 * no closing and is valid until its memory is closed.
 * @see docs/textures.md
 */
export class TensorMap implements KernelHandle<'struct'> {
  /** @hidden */
  declare readonly [passedAs]: 'struct';
  readonly #tiling: Tiling;
  readonly #strides: string;
  readonly #tileByteLength: number;
  #view: TypedOperand;
  #encoded: Uint8Array;
  #address: bigint;

  /** A kernel gives its coordinates in the opposite order to the view's axes: x first. */
  constructor(view: StridedMemoryView, options: TensorMapOptions) {
    // The options come first, since a getter among them might close the view.
    const tiling = (this.#tiling = readTiling(options));
    const operand = (this.#view = typedOperandOf('view', view));
    const { context } = operand.allocation;
    const dataType = dataTypeOf(tiling, operand.type);
    const { extents, strides } = axesOf(operand, tiling);
    const mostBytes = context.gpu.properties.maxSharedMemoryPerBlockOptin;
    this.#tileByteLength = checkBox(tiling, extents.length, operand.type.itemSize, mostBytes);
    this.#strides = strides.join();
    this.#address = operand.region.address;
    // Copied out of the buffer that the bindings' results share.
    this.#encoded = context.run(() =>
      cuTensorMapEncodeTiled(
        dataType,
        this.#address,
        extents.toReversed(),
        strides.toReversed(),
        tiling.box.toReversed(),
        tiling.steps.toReversed(),
        ...tiling.modes,
      ).slice(),
    );
    this.#register();
  }

  /** What it now describes. */
  get view(): StridedMemoryView {
    return this.#view.value as StridedMemoryView;
  }

  /** The extents of a tile, before `elementStrides`. */
  get box(): readonly number[] {
    return this.#tiling.box;
  }

  /** The bytes that one copy moves, which its barrier has to expect. */
  get tileByteLength(): number {
    return this.#tileByteLength;
  }

  /**
   * Points it at another view of the same type, shape and strides. Launches that are queued, and
   * graphs that have it, keep the old one.
   */
  replaceAddress(view: StridedMemoryView): void {
    const [old, next] = [this.#view, typedOperandOf('view', view)];
    if (
      next.type.key !== old.type.key ||
      !isSameShape(next.region.shape, old.region.shape) ||
      axesOf(next, this.#tiling).strides.join() !== this.#strides
    ) {
      throw wrongValue('view', `of the same type, shape and strides as ${show(old.value)}`, view);
    }
    this.#pointAt(next);
    this.#register();
  }

  /** A copy of its 128 bytes, to put in device memory. Work that has only those keeps nothing. */
  toBytes(): Uint8Array {
    if (this.#view.allocation.closed) throw closedError("The tensor map's view");
    return this.#bytes().slice();
  }

  /** @internal */
  [inspect.custom](): string {
    const { type, region, allocation } = this.#view;
    const notes = `box [${this.box.join(', ')}]${allocation.closed ? ', closed' : ''}`;
    return `TensorMap<${type.name}> [${region.shape.join(', ')}] (${notes})`;
  }

  /** Work that takes its bytes uses the memory that goes with them. */
  #register(): void {
    const { region } = this.#view;
    const bytes = (): Uint8Array => this.#bytes();
    kernelHandles.set(this, {
      passedAs: 'struct',
      // The accelerator can store through a map as well as load.
      resource: region.access(!region.readonly),
      get bytes() {
        return bytes();
      },
    });
  }

  #bytes(): Uint8Array {
    const { allocation, region } = this.#view;
    // Sharing may have moved the memory.
    if (!allocation.closed && region.address !== this.#address) this.#pointAt(this.#view);
    return this.#encoded;
  }

  #pointAt(view: TypedOperand): void {
    const { address } = view.region;
    const { context } = view.allocation;
    this.#encoded = context.run(() => cuTensorMapReplaceAddress(this.#encoded, address));
    this.#address = address;
    this.#view = view;
  }
}
