// The largest arrays that a device has, in our order of axes.

import { outOfRange } from '../common/errors.js';
import type { Gpu } from '../context/gpu.js';
import type { Geometry } from './geometry.js';

type Unit = 'TEXTURE' | 'SURFACE';

function largestOf(gpu: Gpu, unit: Unit, { shape, layered, cubemap }: Geometry): number[] {
  if (cubemap && layered) {
    const width = gpu.attribute(`MAXIMUM_${unit}CUBEMAP_LAYERED_WIDTH`);
    const faces = gpu.attribute(`MAXIMUM_${unit}CUBEMAP_LAYERED_LAYERS`);
    return [Math.floor(faces / 6), 6, width, width];
  }
  if (cubemap) {
    const width = gpu.attribute(`MAXIMUM_${unit}CUBEMAP_WIDTH`);
    return [6, width, width];
  }
  const names = layered
    ? shape.length === 2
      ? (['1D_LAYERED_LAYERS', '1D_LAYERED_WIDTH'] as const)
      : (['2D_LAYERED_LAYERS', '2D_LAYERED_HEIGHT', '2D_LAYERED_WIDTH'] as const)
    : shape.length === 1
      ? (['1D_WIDTH'] as const)
      : shape.length === 2
        ? (['2D_HEIGHT', '2D_WIDTH'] as const)
        : (['3D_DEPTH', '3D_HEIGHT', '3D_WIDTH'] as const);
  return names.map((name) => gpu.attribute(`MAXIMUM_${unit}${name}`));
}

/** Throws unless the shape is within one of `choices`. */
export function checkWithin(
  what: string,
  shape: readonly number[],
  choices: readonly (readonly number[])[],
  condition = '',
): void {
  if (choices.some((most) => shape.every((extent, i) => extent <= (most[i] as number)))) return;
  const limits = choices.map((most) => `[${most.join(', ')}]`).join(' or ');
  throw outOfRange(what, `at most ${limits} on this device${condition}`, shape);
}

export function checkLimits(gpu: Gpu, geometry: Geometry, isMipmapped: boolean): void {
  const { shape, layered, cubemap, surface, gather } = geometry;
  const plainAxes = layered || cubemap ? 0 : shape.length;
  const texture = (...names: TextureLimit[]): number[] =>
    names.map((name) => gpu.attribute(`MAXIMUM_TEXTURE${name}`));
  const choices = [largestOf(gpu, 'TEXTURE', geometry)];
  if (plainAxes === 3) {
    choices.push(texture('3D_DEPTH_ALTERNATE', '3D_HEIGHT_ALTERNATE', '3D_WIDTH_ALTERNATE'));
  }
  if (isMipmapped && plainAxes === 1) {
    checkWithin('shape', shape, [texture('1D_MIPMAPPED_WIDTH')], ' for a mipmap');
  } else if (isMipmapped && plainAxes === 2) {
    const most = texture('2D_MIPMAPPED_HEIGHT', '2D_MIPMAPPED_WIDTH');
    checkWithin('shape', shape, [most], ' for a mipmap');
  }
  if (gather) {
    checkWithin('shape', shape, [texture('2D_GATHER_HEIGHT', '2D_GATHER_WIDTH')], ' with gather');
  }
  if (surface) checkWithin('shape', shape, [largestOf(gpu, 'SURFACE', geometry)], ' with surface');
  checkWithin('shape', shape, choices);
}

type TextureLimit =
  | '1D_MIPMAPPED_WIDTH'
  | `2D_${'MIPMAPPED' | 'GATHER'}_${'HEIGHT' | 'WIDTH'}`
  | `3D_${'DEPTH' | 'HEIGHT' | 'WIDTH'}_ALTERNATE`;
