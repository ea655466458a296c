__device__ float blend(float a, float x, float y) { return a * x + y; }
