import { cuTensorMapEncodeTiled, cuTensorMapReplaceAddress } from '@cuda-ts/bindings/driver';
import { notSupported, outOfRange, show, wrongValue } from '../common/errors.js';
import type { HandleDetails } from '../context/handle.js';
import type { Allocation } from '../memory/allocation.js';
import { checkBox, dataTypeOf, readTiling, type TensorMapOptions, type Tiling } from './tiling.js';
import {
  checkDenseRows,
  checkStart,
  checkStride,
  type TypedOperand,
  typedOperandOf,
  unsuitable,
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
 * Like a view, it holds no memory open. Whoever takes its bytes takes the resource that goes with
 * them, so a graph goes on with the memory that it was given.
 */
export class TensorMapState implements HandleDetails {
  readonly passedAs = 'struct';
  readonly box: readonly number[];
  readonly tileByteLength: number;
  view: TypedOperand;
  readonly #tiling: Tiling;
  readonly #strides: string;
  #encoded: Uint8Array;
  #address: bigint;

  constructor(value: unknown, options: TensorMapOptions) {
    // The options come first, since a getter among them might close the view.
    const tiling = readTiling(options);
    const view = typedOperandOf('view', value);
    const { context } = view.allocation;
    const dataType = dataTypeOf(tiling, view.type);
    const { extents, strides } = axesOf(view, tiling);
    const mostBytes = context.gpu.properties.maxSharedMemoryPerBlockOptin;
    this.tileByteLength = checkBox(tiling, extents.length, view.type.itemSize, mostBytes);
    this.box = tiling.box;
    this.view = view;
    this.#tiling = tiling;
    this.#strides = strides.join();
    this.#address = view.region.address;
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
  }

  get resource(): Allocation {
    return this.view.allocation;
  }

  get bytes(): Uint8Array {
    // Sharing may have moved the memory.
    if (!this.resource.closed && this.view.region.address !== this.#address) this.#point(this.view);
    return this.#encoded;
  }

  replaceAddress(value: unknown): void {
    const [old, view] = [this.view, typedOperandOf('view', value)];
    if (
      view.type.key !== old.type.key ||
      view.region.shape.join() !== old.region.shape.join() ||
      axesOf(view, this.#tiling).strides.join() !== this.#strides
    ) {
      throw wrongValue('view', `of the same type, shape and strides as ${show(old.value)}`, value);
    }
    this.#point(view);
  }

  #point(view: TypedOperand): void {
    const { address } = view.region;
    const { context } = view.allocation;
    this.#encoded = context.run(() => cuTensorMapReplaceAddress(this.#encoded, address));
    this.#address = address;
    this.view = view;
  }
}
