#pragma once

// A window on the complex plane.
struct Viewport {
  double2 corner;
  double pixelSize;
};

// How many steps of z = z * z + c stay within radius 2, up to `limit`.
__device__ int escapeTime(double2 c, int limit);

__device__ uchar4 shade(int steps, int limit);
