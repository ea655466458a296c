// The operations that make one layout from another.
import { checkArray, checkInteger, checkOptions } from '../common/checks.js';
import { outOfRange, show, withCode, wrongValue } from '../common/errors.js';
import { checkShape, checkSigned, denseLayout, type Layout, sizeOf } from './layout.js';

/** A range along one axis, as in Python: negative bounds count from the end, and are clamped. */
export interface Range {
  /** The first index. */
  readonly start?: number | null | undefined;
  /** The index to stop before. */
  readonly stop?: number | null | undefined;
  /** The distance between indices: 1 by default, and negative to reverse. */
  readonly step?: number | null | undefined;
}

function resolveIndex(what: string, index: unknown, extent: number): number {
  if (extent === 0) throw outOfRange(what, 'left out, as there is nothing to index', index);
  const checked = checkInteger(what, index, -extent, extent - 1);
  return checked < 0 ? checked + extent : checked;
}

function resolveRange(
  range: Range,
  extent: number,
): { start: number; step: number; count: number } {
  checkOptions('a range', range, ['start', 'stop', 'step']);
  const step = checkSigned('step', range.step ?? 1);
  if (step === 0) throw outOfRange('step', 'other than 0', step);
  const [lowest, highest] = step > 0 ? [0, extent] : [-1, extent - 1];
  const bound = (what: string, given: Range['start'], otherwise: number): number => {
    if (given === undefined || given === null) return otherwise;
    const index = checkSigned(what, given) < 0 ? given + extent : given;
    return Math.min(Math.max(index, lowest), highest);
  };
  const start = bound('start', range.start, step > 0 ? lowest : highest);
  const stop = bound('stop', range.stop, step > 0 ? highest : lowest);
  return { start, step, count: Math.max(Math.ceil((stop - start) / step), 0) };
}

export function sliced(layout: Layout, selectors: readonly (number | Range)[]): Layout {
  if (selectors.length > layout.shape.length) {
    throw outOfRange('The number of indices', `at most ${layout.shape.length}`, selectors.length);
  }
  const shape: number[] = [];
  const byteStrides: number[] = [];
  let { byteOffset } = layout;
  layout.shape.forEach((extent, axis) => {
    const stride = layout.byteStrides[axis] as number;
    const selector = axis < selectors.length ? (selectors[axis] as number | Range) : {};
    if (typeof selector !== 'object') {
      byteOffset += resolveIndex(`The index on axis ${axis}`, selector, extent) * stride;
      return;
    }
    const { start, step, count } = resolveRange(selector, extent);
    byteOffset += start * stride;
    shape.push(count);
    byteStrides.push(count > 1 ? stride * step : stride);
  });
  return { shape, byteStrides, byteOffset: shape.includes(0) ? layout.byteOffset : byteOffset };
}

export function permuted({ shape, byteStrides, byteOffset }: Layout, axes: unknown): Layout {
  const order = checkArray('axes', axes, (what, axis) => resolveIndex(what, axis, shape.length));
  if (order.length !== shape.length || new Set(order).size !== shape.length) {
    throw wrongValue('axes', `an ordering of all ${shape.length} axes`, axes);
  }
  return {
    shape: order.map((axis) => shape[axis] as number),
    byteStrides: order.map((axis) => byteStrides[axis] as number),
    byteOffset,
  };
}

function inferShape(target: unknown, size: number, itemSize: number): number[] {
  const checkExtent = (what: string, extent: unknown): number => checkInteger(what, extent, -1);
  const shape =
    typeof target === 'number'
      ? [checkExtent('shape', target)]
      : checkArray('shape', target, checkExtent);
  const open = shape.indexOf(-1);
  if (open !== shape.lastIndexOf(-1)) throw wrongValue('shape', 'one with at most one -1', target);
  if (open >= 0) shape[open] = size / sizeOf(shape.toSpliced(open, 1));
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== size) {
    throw outOfRange('shape', `of ${size} elements`, target);
  }
  return checkShape(shape, itemSize);
}

export function reshaped(layout: Layout, itemSize: number, target: unknown): Layout {
  const shape = inferShape(target, sizeOf(layout.shape), itemSize);
  if (shape.includes(0)) return denseLayout(shape, itemSize, layout.byteOffset);

  // From the fastest axis on, old axes join one evenly spaced run and new ones are cut from it.
  const byteStrides = Array<number>(shape.length);
  let [old, run, step] = [layout.shape.length, 1, itemSize];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const extent = shape[axis] as number;
    while (run % extent !== 0) {
      const [joined, stride] = [layout.shape[--old] as number, layout.byteStrides[old] as number];
      if (joined === 1) continue;
      if (run === 1) step = stride;
      else if (stride !== step * run) {
        const message =
          `A view of shape ${show(layout.shape)} with these strides cannot become ${show(shape)} ` +
          'without a copy. Use stream.copy() or clone() first';
        throw withCode('ERR_NOT_CONTIGUOUS', new TypeError(message));
      }
      run *= joined;
    }
    byteStrides[axis] = step;
    [run, step] = [run / extent, step * extent];
  }
  return { shape, byteStrides, byteOffset: layout.byteOffset };
}

export function flattened(layout: Layout, itemSize: number, from: unknown, to: unknown): Layout {
  const shape = layout.shape.length === 0 ? [1] : layout.shape;
  const first = resolveIndex('first', from, shape.length);
  const count = resolveIndex('last', to, shape.length) - first + 1;
  if (count < 1) throw outOfRange('last', `no earlier than axis ${first}`, to);
  const joined = sizeOf(shape.slice(first, first + count));
  return reshaped(layout, itemSize, shape.toSpliced(first, count, joined));
}

function checkAxes(axes: unknown, rankFor: (count: number) => number): Set<number> {
  const given = typeof axes === 'number' ? [axes] : checkArray('axes', axes, checkSigned);
  const rank = rankFor(given.length);
  const chosen = new Set(given.map((axis) => resolveIndex('An axis', axis, rank)));
  if (chosen.size !== given.length) throw wrongValue('axes', 'all different', axes);
  return chosen;
}

export function squeezed({ shape, byteStrides, byteOffset }: Layout, axes: unknown): Layout {
  const chosen = axes === undefined ? undefined : checkAxes(axes, () => shape.length);
  if (chosen && [...chosen].some((axis) => shape[axis] !== 1)) {
    throw wrongValue('axes', `of extent 1 in ${show(shape)}`, axes);
  }
  const stays = (_: number, axis: number): boolean => !(chosen?.has(axis) ?? shape[axis] === 1);
  return { shape: shape.filter(stays), byteStrides: byteStrides.filter(stays), byteOffset };
}

export function unsqueezed(layout: Layout, itemSize: number, axes: unknown): Layout {
  const added = checkAxes(axes, (count) => layout.shape.length + count);
  const length = layout.shape.length + added.size;
  let old = 0;
  const shape = Array.from({ length }, (_, axis) => (added.has(axis) ? 1 : layout.shape[old++]));
  return reshaped(layout, itemSize, shape);
}

export function broadcast(layout: Layout, itemSize: number, target: unknown): Layout {
  const shape = checkShape(target, itemSize);
  const added = shape.length - layout.shape.length;
  if (added < 0 || layout.shape.some((extent, i) => extent !== 1 && extent !== shape[added + i])) {
    throw outOfRange('shape', `one that ${show(layout.shape)} can be broadcast to`, target);
  }
  const byteStrides = shape.map((extent, axis) =>
    layout.shape[axis - added] === extent ? (layout.byteStrides[axis - added] as number) : 0,
  );
  return { shape, byteStrides, byteOffset: layout.byteOffset };
}

/** The same bytes as elements of another size, to which the last axis adjusts. */
export function repacked(layout: Layout, itemSize: number, newSize: number): Layout {
  if (newSize === itemSize) return layout;
  const { shape, byteStrides, byteOffset } = layout;
  const extent = shape.at(-1);
  if (
    extent === undefined ||
    (extent > 1 && byteStrides.at(-1) !== itemSize && !shape.includes(0))
  ) {
    const message = 'Only a view whose last axis has no gaps can change the size of its elements';
    throw withCode('ERR_NOT_CONTIGUOUS', new TypeError(message));
  }
  const bytes = extent * itemSize;
  if (bytes % newSize !== 0) {
    throw outOfRange('The byte length of the last axis', `a multiple of ${newSize}`, bytes);
  }
  const resized = shape.with(-1, bytes / newSize);
  return { shape: resized, byteStrides: byteStrides.with(-1, newSize), byteOffset };
}
