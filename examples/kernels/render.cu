#include "fractal.cuh"

__global__ void iterate(int* steps, int width, int height, Viewport view, int limit) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;
  const double2 c = {view.corner.x + __dmul_rn(column, view.pixelSize),
                     view.corner.y + __dmul_rn(row, view.pixelSize)};
  steps[row * width + column] = escapeTime(c, limit);
}

__global__ void paint(uchar4* pixels, const int* steps, size_t count, int limit) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < count) pixels[i] = shade(steps[i], limit);
}
