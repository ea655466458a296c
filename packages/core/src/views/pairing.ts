// For copies: two layouts of one shape, reduced to the fewest axes that still pair the same bytes.
import type { HostWalk } from '@cuda-ts/bindings/support';
import type { Layout } from './layout.js';

export interface Axis {
  readonly extent: number;
  /** In bytes: that of the leading layout, which is never negative, and that of the other. */
  readonly strides: readonly [number, number];
}

/** The axes are sorted by the leading layout's strides, so that its memory is visited in order. */
interface Pairing {
  readonly axes: readonly Axis[];
  /** Of the first element on each side. */
  readonly offsets: readonly [number, number];
}

/** Merges each axis with the next where both layouts have no gap between the two. */
export function joined(axes: readonly Axis[]): Axis[] {
  const result: Axis[] = [];
  for (const { extent, strides } of axes) {
    if (extent === 1) continue;
    const outer = result.at(-1);
    const joins = outer?.strides.every((stride, side) => stride === extent * (strides[side] ?? 0));
    result.push({ extent: joins ? extent * (result.pop() as Axis).extent : extent, strides });
  }
  return result;
}

/** The layouts must have the same shape, and not be empty. */
export function pair(leading: Layout, other: Layout): Pairing {
  const offsets: [number, number] = [leading.byteOffset, other.byteOffset];
  const axes = leading.shape.map((extent, axis): Axis => {
    const [ours, theirs] = [leading.byteStrides[axis], other.byteStrides[axis]] as [number, number];
    if (ours >= 0) return { extent, strides: [ours, theirs] };
    offsets[0] += ours * (extent - 1);
    offsets[1] += theirs * (extent - 1);
    return { extent, strides: [-ours, -theirs] };
  });
  return { axes: joined(axes.sort((a, b) => b.strides[0] - a.strides[0])), offsets };
}

export function sideOf({ axes, offsets }: Pairing, side: 0 | 1): Layout {
  return {
    shape: axes.map(({ extent }) => extent),
    byteStrides: axes.map(({ strides }) => strides[side]),
    byteOffset: offsets[side],
  };
}

/** The widest load or store, up to 16 bytes, that divides all of these. */
export function widestWord(byteCounts: readonly number[]): number {
  return [16, 8, 4, 2].find((word) => byteCounts.every((count) => count % word === 0)) ?? 1;
}

/** What the addon's `gather` and `scatter` take, with the number of units and each one's packed size. */
export interface Walk extends HostWalk {
  readonly units: number;
  readonly packedUnit: number;
}

/** The unit is one scalar if `scalars` asks for a conversion, and otherwise the widest word that fits. */
export function walkOver(
  memory: HostWalk['memory'],
  { shape, byteStrides, byteOffset }: Layout,
  itemSize: number,
  scalars?: readonly [from: { name: string; size: number }, to: { name: string; size: number }],
): Walk {
  const axis = (extent: number, stride: number): Axis => ({ extent, strides: [stride, 0] });
  const axes = joined(shape.map((extent, i) => axis(extent, byteStrides[i] as number)));
  const run = axes.at(-1)?.strides[0] === itemSize ? (axes.pop() as Axis).extent : 1;
  const unit = scalars?.[0].size ?? widestWord([run * itemSize]);
  if (run * itemSize > unit || axes.length === 0) axes.push(axis((run * itemSize) / unit, unit));
  const words = [byteOffset, unit, ...axes.flatMap(({ extent, strides }) => [extent, strides[0]])];
  return {
    memory,
    layout: BigInt64Array.from(words, BigInt),
    conversion: scalars && [scalars[0].name, scalars[1].name],
    units: axes.reduce((units, { extent }) => units * extent, 1),
    packedUnit: scalars?.[1].size ?? unit,
  };
}
