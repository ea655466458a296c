import type { Element } from './element.js';
import type { Expression } from './expression.js';
import { inputSource } from './input-source.js';
import { Layout, mostAxesFor } from './layout.js';
import { Module, type ModuleSource } from './module.js';
import { clamp } from './numbers.js';
import { remembering } from './remember.js';

/** How a kernel's threads share out an input. */
export interface Tiling {
  readonly threads: number;
  /** Neighbouring elements that a thread loads at once. */
  readonly pack: number;
  /** Of those, how many it has in flight. */
  readonly packs: number;
}

/** Kernels that read an expression through tile.cuh. */
export class InputModule extends Module {
  readonly layout: Layout;
  readonly tiling: Tiling;
  /** The elements that a block takes at once. */
  readonly tile: number;

  constructor(input: Expression, tiling: Tiling, source: ModuleSource) {
    // The last slot is for an output.
    const layout = new Layout(input.arrays.length + 1, mostAxesFor(input.shape));
    super({
      ...source,
      constants: { ...layout.constants, ...tiling, ...source.constants },
      definitions: inputSource(input.form) + source.definitions,
    });
    this.layout = layout;
    this.tiling = tiling;
    this.tile = tiling.threads * tiling.pack * tiling.packs;
  }
}

/** Returns a function that makes one module for each form of input and each `variant`. */
export function inputModules(): (
  input: Expression,
  variant: readonly unknown[],
  make: () => InputModule,
) => InputModule {
  const remembered = remembering<InputModule>();
  return (input, variant, make) =>
    remembered([input.form, mostAxesFor(input.shape), ...variant], make);
}

export interface TileLimits {
  /** The most bytes that a thread should hold. */
  readonly bytes: number;
  readonly pack: number;
  readonly packs: number;
  /** What it stores, or holds in place of the elements that it has loaded. */
  readonly output?: Element;
}

/** Packs are of up to 16 bytes of each array, which is the widest load. */
export function tilingFor({ form }: Expression, limits: TileLimits, threads = 256): Tiling {
  const { bytes, output } = limits;
  const sizes = [...form.loads, ...(output ? [output] : [])].map(({ size }) => size);
  const canPack = sizes.every((size) => [1, 2, 4, 8].includes(size));
  const pack = canPack ? Math.min(16 / Math.max(1, ...sizes), limits.pack) : 1;
  // A register holds one element, however small.
  const loaded = form.loads.reduce((sum, { size }) => sum + Math.max(size, 4), 0);
  const each = Math.max(loaded, output?.size ?? 0, 4);
  return { threads, pack, packs: clamp(Math.floor(bytes / (each * pack)), 1, limits.packs) };
}
