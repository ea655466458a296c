#include "fractal.cuh"

__device__ int escapeTime(double2 c, int limit) {
  double x = 0, y = 0;
  int steps = 0;
  for (; steps < limit; ++steps) {
    // These products are never fused into the sums, so the CPU gets the very same bits.
    const double xx = __dmul_rn(x, x), yy = __dmul_rn(y, y);
    if (xx + yy > 4) break;
    y = __dmul_rn(2 * x, y) + c.y;
    x = xx - yy + c.x;
  }
  return steps;
}

__device__ uchar4 shade(int steps, int limit) {
  if (steps == limit) return make_uchar4(0, 0, 0, 255);
  const auto wave = [&](float phase) -> unsigned char {
    return 127.5f + 127.5f * cosf(0.55f * sqrtf(steps) + phase);
  };
  return make_uchar4(wave(0.0f), wave(0.6f), wave(1.2f), 255);
}
