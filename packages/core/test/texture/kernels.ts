import { Program } from '@cuda-ts/core';

/** Each thread of a sampler fetches at one point `p`. */
const samplers = {
  fetch: 'tex1Dfetch<float4>(t, (int)p.x)',
  line: 'tex1D<float4>(t, p.x)',
  plane: 'tex2D<float4>(t, p.x, p.y)',
  volume: 'tex3D<float4>(t, p.x, p.y, p.z)',
  lines: 'tex1DLayered<float4>(t, p.x, (int)p.y)',
  planes: 'tex2DLayered<float4>(t, p.x, p.y, (int)p.z)',
  cube: 'texCubemap<float4>(t, p.x, p.y, p.z)',
  cubes: 'texCubemapLayered<float4>(t, p.x, p.y, p.z, (int)p.w)',
  gather: 'tex2Dgather<float4>(t, p.x, p.y, 0)',
  lod: 'tex2DLod<float4>(t, p.x, p.y, p.z)',
  planesLod: 'tex2DLayeredLod<float4>(t, p.x, p.y, (int)p.z, p.w)',
  cubeLod: 'texCubemapLod<float4>(t, p.x, p.y, p.z, p.w)',
  grad: 'tex2DGrad<float4>(t, p.x, p.y, make_float2(p.z, 0), make_float2(0, p.w))',
  signed: 'widen(tex2D<int4>(t, p.x, p.y))',
  unsigned: 'widen(tex2D<uint4>(t, p.x, p.y))',
};

export const textureKernels = new Program(`
  struct Texel { double x, y, z, w; };
  template <class V> __device__ Texel widen(V v) {
    return {(double)v.x, (double)v.y, (double)v.z, (double)v.w};
  }
  ${Object.entries(samplers)
    .map(
      ([name, call]) => `
      __global__ void sample_${name}(cudaTextureObject_t t, const float* at, double* out) {
        float4 p = ((const float4*)at)[threadIdx.x];
        ((Texel*)out)[threadIdx.x] = widen(${call});
      }`,
    )
    .join('')}
  __global__ void invert(cudaSurfaceObject_t s) {
    uchar4 v = surf2Dread<uchar4>(s, threadIdx.x * 4, threadIdx.y);
    surf2Dwrite(make_uchar4(~v.x, ~v.y, ~v.z, ~v.w), s, threadIdx.x * 4, threadIdx.y);
  }
  __global__ void number(cudaSurfaceObject_t s) {
    surf3Dwrite<int>(100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x, s,
                     threadIdx.x * 4, threadIdx.y, threadIdx.z);
  }
  __global__ void halve(cudaSurfaceObject_t to, cudaTextureObject_t from) {
    float mean = tex2D<float>(from, 2 * threadIdx.x + 1, 2 * threadIdx.y + 1);
    surf2Dwrite(mean, to, threadIdx.x * 4, threadIdx.y);
  }
  __global__ void firstOfEach(const cudaTextureObject_t* all, float* out) {
    out[threadIdx.x] = tex1D<float>(all[threadIdx.x], 0);
  }
  __global__ void twice(float* values) { values[threadIdx.x] *= 2; }
  __global__ void pause(int milliseconds) { while (milliseconds--) __nanosleep(1000000); }`);

/** Queues the fetches, and gives the first `channels` values of each, in one flat list. */
export async function sample(stream, code, how, texture, points, channels = 1) {
  const padded = points.flatMap((point) => [point, 0, 0, 0].flat().slice(0, 4));
  using at = stream.uploadSync(Float32Array.from(padded));
  using out = stream.empty([points.length, 4], 'float64');
  const kernel = code.getKernel(`sample_${how}`);
  stream.launch(kernel, { grid: 1, block: points.length }, texture, at, out);
  return [...(await stream.download(out))].filter((_, i) => i % 4 < channels);
}

const tileSource = `
  #include <cuda.h>
  #include <cuda/ptx>
  namespace ptx = cuda::ptx;
  constexpr int kRoom = 4096;

  // Gives all of the shared memory, in which 0xee is what the copy has left alone. It gives
  // nothing if the barrier has not had exactly the bytes that it was told to expect.
  template <int Rank>
  __device__ void loadTile(const CUtensorMap* map, const int* at, unsigned bytes, void* out) {
    __shared__ alignas(1024) unsigned char tile[kRoom];
    __shared__ uint64_t barrier;
    int corner[Rank];
    for (int i = 0; i < Rank; ++i) corner[i] = at[Rank - 1 - i];
    for (int i = 0; i < kRoom; ++i) tile[i] = 0xee;
    ptx::mbarrier_init(&barrier, 1);
    ptx::fence_proxy_async();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, bytes);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, map, corner, &barrier);
    for (int tries = 0; !ptx::mbarrier_test_wait_parity(&barrier, 0); __nanosleep(10000)) {
      if (++tries == 10000) return;
    }
    memcpy(out, tile, kRoom);
  }
  ${[1, 2, 3, 4, 5]
    .map(
      (rank) => `
      __global__ void load${rank}(const int* at, const __grid_constant__ CUtensorMap map,
                                  unsigned bytes, void* out) { loadTile<${rank}>(&map, at, bytes, out); }`,
    )
    .join('')}
  __global__ void loadFrom(const int* at, const CUtensorMap* map, unsigned bytes, void* out) {
    loadTile<2>(map, at, bytes, out);
  }
  __global__ void store(const __grid_constant__ CUtensorMap map, int x, int y) {
    __shared__ alignas(128) int tile[64];
    for (int i = 0; i < 64; ++i) tile[i] = i + 1;
    ptx::fence_proxy_async();
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, {x, y}, tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }`;

export const tileKernels = (arch) => new Program(tileSource, { arch });
