export type { ChannelName, TexelType } from '../../texture/format.js';
export type { TextureArrayOptions } from '../../texture/geometry.js';
export type { MapOptions } from '../../texture/mapped.js';
export type { AddressMode, FilterMode, TextureOptions } from '../../texture/sampling.js';
export type { TensorDataType, TensorMapOptions } from '../../texture/tiling.js';
export {
  MipmappedArray,
  type MipmappedArrayOptions,
  type OpaqueArray,
  TextureArray,
} from './arrays.js';
export { type GLBufferOptions, type GLImageOptions, GraphicsResource } from './graphics.js';
export { Surface, type TexelAccess, Texture, type TextureSource } from './objects.js';
export { TensorMap } from './tensor-map.js';
