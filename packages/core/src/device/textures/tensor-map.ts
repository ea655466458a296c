import { inspect } from 'node:util';
import { closedError } from '../../common/errors.js';
import { KernelHandle } from '../../context/handle.js';
import { TensorMapState } from '../../texture/tensor-map.js';
import type { TensorMapOptions } from '../../texture/tiling.js';
import type { StridedMemoryView } from '../../views/view.js';

/**
 * Describes a view to the tensor memory accelerator of sm_90 and later, which copies tiles of it to
 * and from shared memory. Pass it for a `const __grid_constant__ CUtensorMap`. Like a view, it needs
 * no closing and is valid until its memory is closed.
 * @see docs/textures.md
 */
export class TensorMap extends KernelHandle<'struct'> {
  readonly #state: TensorMapState;

  /** A kernel gives its coordinates in the opposite order to the view's axes: x first. */
  constructor(view: StridedMemoryView, options: TensorMapOptions) {
    const state = new TensorMapState(view, options);
    super(state);
    this.#state = state;
  }

  /** What it now describes. */
  get view(): StridedMemoryView {
    return this.#state.view.value as StridedMemoryView;
  }

  /** The extents of a tile, before `elementStrides`. */
  get box(): readonly number[] {
    return this.#state.box;
  }

  /** The bytes that one copy moves, which its barrier has to expect. */
  get tileByteLength(): number {
    return this.#state.tileByteLength;
  }

  /**
   * Points it at another view of the same type, shape and strides. Launches that are queued, and
   * graphs that have it, keep the old one.
   */
  replaceAddress(view: StridedMemoryView): void {
    this.#state.replaceAddress(view);
  }

  /** A copy of its 128 bytes, to put in device memory. Work that has only those keeps nothing. */
  toBytes(): Uint8Array {
    if (this.#state.resource.closed) throw closedError("The tensor map's view");
    return this.#state.bytes.slice();
  }

  /** @internal */
  [inspect.custom](): string {
    const { view, box, resource } = this.#state;
    const notes = `box [${box.join(', ')}]${resource.closed ? ', closed' : ''}`;
    return `TensorMap<${view.type.name}> [${view.region.shape.join(', ')}] (${notes})`;
  }
}
