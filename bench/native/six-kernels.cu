// The kernels of examples/src/13-typescript, as one would write them in CUDA C++: dense arrays that
// do not alias, 32-bit indices where the sizes allow them, and fused multiply-adds.
extern "C" {

__global__ void saxpy(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void sum(const float* __restrict__ x, float* __restrict__ total, int n) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  float sum = 0;
  const long long stride = (long long)gridDim.x * blockDim.x;
#pragma unroll 4
  for (long long i = (long long)blockIdx.x * blockDim.x + t; i < n; i += stride) sum += x[i];
  partial[t] = sum;
  for (int count = 128; count > 0; count >>= 1) {
    __syncthreads();
    if (t < count) partial[t] += partial[t + count];
  }
  if (t == 0) atomicAdd(total, partial[0]);
}

__global__ void multiply(const float* __restrict__ a, const float* __restrict__ b,
                         float* __restrict__ c, int rows, int depth, int columns) {
  constexpr int side = 32;
  __shared__ float left[side][side], right[side][side];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * side + y, column = blockIdx.x * side + x;
  float sum = 0;
  for (int start = 0; start < depth; start += side) {
    left[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
    right[y][x] = start + y < depth && column < columns ? b[(start + y) * columns + column] : 0;
    __syncthreads();
    for (int k = 0; k < side; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}

__global__ void diffuse(const float* __restrict__ heat, float* __restrict__ next, int rows,
                        int columns) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < 1 || j >= columns - 1) return;
  const int top = min(4 * (int)blockIdx.y, rows - 6);
  float results[4];
  for (int k = 0; k < 4; k++) {
    const int at = (top + k + 1) * columns + j;
    const float around = heat[at - columns] + heat[at + columns] + heat[at - 1] + heat[at + 1];
    results[k] = 0.5f * heat[at] + 0.125f * around;
  }
  for (int k = 0; k < 4; k++) next[(top + k + 1) * columns + j] = results[k];
}

__global__ void simpleStencil(const float* __restrict__ heat, float* __restrict__ next, int rows,
                              int columns) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1 || i >= rows - 1 || j < 1 || j >= columns - 1) return;
  const int at = i * columns + j;
  const float around = heat[at - columns] + heat[at + columns] + heat[at - 1] + heat[at + 1];
  next[at] = 0.5f * heat[at] + 0.125f * around;
}

struct alignas(16) Body {
  float x, y, z, mass;
};

__global__ void gravity(const Body* __restrict__ bodies, float3* __restrict__ accelerations,
                        int n) {
  __shared__ Body tile[256];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  const Body own = bodies[min(i, n - 1)];
  float3 a = {0, 0, 0};
  for (int start = 0; start < n; start += 256) {
    tile[t] = start + t < n ? bodies[start + t] : Body{};
    __syncthreads();
    for (const Body other : tile) {
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float near = rsqrtf(0.01f + dz * dz + dy * dy + dx * dx);
      const float pull = other.mass * near * near * near;
      a.x += pull * dx;
      a.y += pull * dy;
      a.z += pull * dz;
    }
    __syncthreads();
  }
  if (i < n) accelerations[i] = a;
}

struct View {
  float left, top, pixelSize;
  int limit;
};

__global__ void mandelbrot(View view, int* __restrict__ counts, int rows, int columns) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows || column >= columns) return;
  const float cx = view.left + column * view.pixelSize, cy = view.top + row * view.pixelSize;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < view.limit && x * x + y * y <= 4; steps++) {
    const float next = x * x + (cx - y * y);
    y = 2 * x * y + cy;
    x = next;
  }
  counts[row * columns + column] = steps;
}
}
