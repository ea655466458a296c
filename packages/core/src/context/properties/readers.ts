// How the driver's integers become properties.

import type { CUdevice_attribute } from '@cuda-ts/bindings/driver';

/** Sizes along x, y and z. */
export type Triple = readonly [number, number, number];

export type AttributeName =
  keyof typeof CUdevice_attribute extends `CU_DEVICE_ATTRIBUTE_${infer Rest}` ? Rest : never;

export interface Reader<T> {
  readonly attributes: readonly AttributeName[];
  readonly decode: (...values: number[]) => T;
}

export type Readers<Properties> = { readonly [Key in keyof Properties]: Reader<Properties[Key]> };

export function integer(attribute: AttributeName): Reader<number> {
  return { attributes: [attribute], decode: (value) => value };
}

export function unsigned(attribute: AttributeName): Reader<number> {
  return { attributes: [attribute], decode: (value) => value >>> 0 };
}

export function flag(attribute: AttributeName): Reader<boolean> {
  return { attributes: [attribute], decode: (value) => value !== 0 };
}

export function extents<Names extends AttributeName[]>(
  ...attributes: Names
): Reader<{ readonly [I in keyof Names]: number }> {
  return {
    attributes,
    decode: (...values) => Object.freeze(values) as { readonly [I in keyof Names]: number },
  };
}

export function oneOf<Name extends string>(
  attribute: AttributeName,
  values: Record<Name, number>,
): Reader<Name> {
  const names = Object.keys(values) as Name[];
  return {
    attributes: [attribute],
    decode: (value) => names.find((name) => values[name] === value) as Name,
  };
}

export function someOf<Name extends string>(
  attribute: AttributeName,
  bits: Record<Name, number>,
): Reader<readonly Name[]> {
  const names = Object.keys(bits) as Name[];
  return {
    attributes: [attribute],
    decode: (mask) => Object.freeze(names.filter((name) => mask & bits[name])),
  };
}
