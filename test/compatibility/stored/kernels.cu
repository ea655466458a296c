struct Affine {
  float scale;
  int shift;
};

__device__ float offsets[2] = {100, 200};

template <class T>
__global__ void apply(T* values, Affine by, size_t n) {
  const unsigned i = threadIdx.x;
  if (i < n) values[i] = values[i] * by.scale + by.shift + offsets[i % 2];
}
