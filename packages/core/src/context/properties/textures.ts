import { extents, flag, integer, type Readers } from './readers.js';

/** The limits of a GPU's textures and surfaces. Extents count texels. */
export interface TextureProperties {
  /** The address of a texture's memory is a multiple of this. */
  readonly textureAlignment: number;
  /** The bytes from one of its rows to the next are a multiple of this. */
  readonly texturePitchAlignment: number;
  /** The address of a surface's memory is a multiple of this. */
  readonly surfaceAlignment: number;
  /** Whether an array can have memory behind only some of its tiles. */
  readonly sparseCudaArraySupported: boolean;
  /** Whether an array can be given its memory after it is made. */
  readonly deferredMappingCudaArraySupported: boolean;
  /** Whether textures can gather. CUDA no longer keeps this up. */
  readonly canTex2DGather: boolean;
  /** The widest texture of one dimension. */
  readonly maxTexture1D: number;
  /** The widest over plain memory, though the true limit depends on the format. */
  readonly maxTexture1DLinear: number;
  /** The widest with mipmaps. */
  readonly maxTexture1DMipmapped: number;
  /** The largest stack of such textures. */
  readonly maxTexture1DLayered: readonly [width: number, layers: number];
  /** The largest texture of two dimensions. */
  readonly maxTexture2D: readonly [width: number, height: number];
  /** The largest over plain memory. The pitch is in bytes. */
  readonly maxTexture2DLinear: readonly [width: number, height: number, pitch: number];
  /** The largest with mipmaps. */
  readonly maxTexture2DMipmapped: readonly [width: number, height: number];
  /** The largest that can gather. */
  readonly maxTexture2DGather: readonly [width: number, height: number];
  /** The largest stack of such textures. */
  readonly maxTexture2DLayered: readonly [width: number, height: number, layers: number];
  /** The largest texture of three dimensions. */
  readonly maxTexture3D: readonly [width: number, height: number, depth: number];
  /** Other extents that such a texture can keep within instead. */
  readonly maxTexture3DAlternate: readonly [width: number, height: number, depth: number];
  /** The longest edge of a cubemap. */
  readonly maxTextureCubemap: number;
  /** The largest stack of cubemaps. */
  readonly maxTextureCubemapLayered: readonly [width: number, layers: number];
  /** The widest surface of one dimension. */
  readonly maxSurface1D: number;
  /** The largest stack of such surfaces. */
  readonly maxSurface1DLayered: readonly [width: number, layers: number];
  /** The largest surface of two dimensions. */
  readonly maxSurface2D: readonly [width: number, height: number];
  /** The largest stack of such surfaces. */
  readonly maxSurface2DLayered: readonly [width: number, height: number, layers: number];
  /** The largest surface of three dimensions. */
  readonly maxSurface3D: readonly [width: number, height: number, depth: number];
  /** The longest edge of a cubemap that is a surface. */
  readonly maxSurfaceCubemap: number;
  /** The largest stack of such cubemaps. */
  readonly maxSurfaceCubemapLayered: readonly [width: number, layers: number];
}

export const textureReaders: Readers<TextureProperties> = {
  textureAlignment: integer('TEXTURE_ALIGNMENT'),
  texturePitchAlignment: integer('TEXTURE_PITCH_ALIGNMENT'),
  surfaceAlignment: integer('SURFACE_ALIGNMENT'),
  sparseCudaArraySupported: flag('SPARSE_CUDA_ARRAY_SUPPORTED'),
  deferredMappingCudaArraySupported: flag('DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED'),
  canTex2DGather: flag('CAN_TEX2D_GATHER'),
  maxTexture1D: integer('MAXIMUM_TEXTURE1D_WIDTH'),
  maxTexture1DLinear: integer('MAXIMUM_TEXTURE1D_LINEAR_WIDTH'),
  maxTexture1DMipmapped: integer('MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH'),
  maxTexture1DLayered: extents(
    'MAXIMUM_TEXTURE1D_LAYERED_WIDTH',
    'MAXIMUM_TEXTURE1D_LAYERED_LAYERS',
  ),
  maxTexture2D: extents('MAXIMUM_TEXTURE2D_WIDTH', 'MAXIMUM_TEXTURE2D_HEIGHT'),
  maxTexture2DLinear: extents(
    'MAXIMUM_TEXTURE2D_LINEAR_WIDTH',
    'MAXIMUM_TEXTURE2D_LINEAR_HEIGHT',
    'MAXIMUM_TEXTURE2D_LINEAR_PITCH',
  ),
  maxTexture2DMipmapped: extents(
    'MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH',
    'MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT',
  ),
  maxTexture2DGather: extents('MAXIMUM_TEXTURE2D_GATHER_WIDTH', 'MAXIMUM_TEXTURE2D_GATHER_HEIGHT'),
  maxTexture2DLayered: extents(
    'MAXIMUM_TEXTURE2D_LAYERED_WIDTH',
    'MAXIMUM_TEXTURE2D_LAYERED_HEIGHT',
    'MAXIMUM_TEXTURE2D_LAYERED_LAYERS',
  ),
  maxTexture3D: extents(
    'MAXIMUM_TEXTURE3D_WIDTH',
    'MAXIMUM_TEXTURE3D_HEIGHT',
    'MAXIMUM_TEXTURE3D_DEPTH',
  ),
  maxTexture3DAlternate: extents(
    'MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE',
    'MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE',
    'MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE',
  ),
  maxTextureCubemap: integer('MAXIMUM_TEXTURECUBEMAP_WIDTH'),
  maxTextureCubemapLayered: extents(
    'MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH',
    'MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS',
  ),
  maxSurface1D: integer('MAXIMUM_SURFACE1D_WIDTH'),
  maxSurface1DLayered: extents(
    'MAXIMUM_SURFACE1D_LAYERED_WIDTH',
    'MAXIMUM_SURFACE1D_LAYERED_LAYERS',
  ),
  maxSurface2D: extents('MAXIMUM_SURFACE2D_WIDTH', 'MAXIMUM_SURFACE2D_HEIGHT'),
  maxSurface2DLayered: extents(
    'MAXIMUM_SURFACE2D_LAYERED_WIDTH',
    'MAXIMUM_SURFACE2D_LAYERED_HEIGHT',
    'MAXIMUM_SURFACE2D_LAYERED_LAYERS',
  ),
  maxSurface3D: extents(
    'MAXIMUM_SURFACE3D_WIDTH',
    'MAXIMUM_SURFACE3D_HEIGHT',
    'MAXIMUM_SURFACE3D_DEPTH',
  ),
  maxSurfaceCubemap: integer('MAXIMUM_SURFACECUBEMAP_WIDTH'),
  maxSurfaceCubemapLayered: extents(
    'MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH',
    'MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS',
  ),
};
