// Stencils in one, two and three dimensions, each with a halo in shared memory.

#include <cuda_runtime.h>

#include <chrono>
#include <iomanip>
#include <iostream>
#include <utility>
#include <vector>

#define RADIUS 3
#define BLOCK_SIZE 128
#define BX 16
#define BY 8
#define IDX3(x, y, z) (((size_t)(z)*ny + (y)) * nx + (x))

#define CUDA_SAFE_CALL(call) assertSuccess(call, __FILE__, __LINE__)

static void assertSuccess(cudaError err, const char* file, int line) {
  if (cudaSuccess != err) {
    std::cerr << file << '(' << line << "): " << cudaGetErrorString(err) << std::endl;
    abort();
  }
}

__constant__ float c_taps[2 * RADIUS + 1];

// Beyond its ends the signal is zero.
__global__ void stencil_1d(const float* in, float* out, int n) {
  __shared__ float window[BLOCK_SIZE + 2 * RADIUS];
  int g = blockIdx.x * BLOCK_SIZE + threadIdx.x;
  int l = threadIdx.x + RADIUS;

  window[l] = g < n ? in[g] : 0.0f;
  if (threadIdx.x < RADIUS) {
    window[l - RADIUS] = g >= RADIUS ? in[g - RADIUS] : 0.0f;
    window[l + BLOCK_SIZE] = g < n - BLOCK_SIZE ? in[g + BLOCK_SIZE] : 0.0f;
  }
  __syncthreads();
  if (g >= n) return;

  float sum = 0.0f;
#pragma unroll
  for (int k = -RADIUS; k <= RADIUS; k++) sum += c_taps[k + RADIUS] * window[l + k];
  out[g] = sum;
}

__host__ __device__ inline int clampTo(int v, int size) {
  return v < 0 ? 0 : v < size ? v : size - 1;
}

// One explicit step of the heat equation, with insulated edges.
__global__ void heat_2d(const float* __restrict__ u, float* __restrict__ next, float alpha, int nx,
                        int ny) {
  __shared__ float s[BY + 2][BX + 2];
  const int x0 = blockIdx.x * BX, y0 = blockIdx.y * BY;

  for (int k = threadIdx.y * BX + threadIdx.x; k < (BX + 2) * (BY + 2); k += BX * BY) {
    const int sx = k % (BX + 2), sy = k / (BX + 2);
    s[sy][sx] = u[IDX3(clampTo(x0 + sx - 1, nx), clampTo(y0 + sy - 1, ny), 0)];
  }
  __syncthreads();

  const int x = x0 + threadIdx.x, y = y0 + threadIdx.y;
  const int i = threadIdx.x + 1, j = threadIdx.y + 1;
  if (x < nx && y < ny) {
    const float around = s[j][i - 1] + s[j][i + 1] + s[j - 1][i] + s[j + 1][i];
    next[IDX3(x, y, 0)] = s[j][i] + alpha * (around - 4.0f * s[j][i]);
  }
}

// The seven-point Laplacian, with zeros outside. A block marches along z, with the current plane in
// shared memory and its two neighbours in registers.
__global__ void laplace_3d(const double* u, double* out, int nx, int ny, int nz) {
  __shared__ double plane[BY + 2][BX + 2];
  const int x = blockIdx.x * BX + threadIdx.x, y = blockIdx.y * BY + threadIdx.y;
  const int i = threadIdx.x + 1, j = threadIdx.y + 1;
  auto at = [=](int px, int py, int pz) {
    return px >= 0 && px < nx && py >= 0 && py < ny && pz < nz ? u[IDX3(px, py, pz)] : 0.0;
  };

  double behind = 0.0, here = at(x, y, 0);
  for (int z = 0; z < nz; z++) {
    const double ahead = at(x, y, z + 1);
    plane[j][i] = here;
    if (threadIdx.x == 0) plane[j][0] = at(x - 1, y, z);
    if (threadIdx.x == BX - 1) plane[j][BX + 1] = at(x + 1, y, z);
    if (threadIdx.y == 0) plane[0][i] = at(x, y - 1, z);
    if (threadIdx.y == BY - 1) plane[BY + 1][i] = at(x, y + 1, z);
    __syncthreads();

    if (x < nx && y < ny) {
      out[IDX3(x, y, z)] = plane[j][i - 1] + plane[j][i + 1] + plane[j - 1][i] + plane[j + 1][i] +
                           behind + ahead - 6.0 * here;
    }
    __syncthreads();
    behind = here;
    here = ahead;
  }
}

// The sum of each 3 x 3 x 3 neighbourhood. Blocks of 8 x 8 x 4 overlap, and their outer threads
// only load.
__global__ void box_3d(const int* u, int* out, int nx, int ny, int nz) {
  __shared__ int brick[4][8][8];
  const uint3 t = threadIdx;
  const int3 p =
      make_int3(blockIdx.x * 6 + t.x - 1, blockIdx.y * 6 + t.y - 1, blockIdx.z * 2 + t.z - 1);
  const bool inside = p.x >= 0 && p.x < nx && p.y >= 0 && p.y < ny && p.z >= 0 && p.z < nz;

  brick[t.z][t.y][t.x] = inside ? u[IDX3(p.x, p.y, p.z)] : 0;
  __syncthreads();
  if (!inside || t.x % 7 == 0 || t.y % 7 == 0 || t.z % 3 == 0) return;

  int sum = 0;
  for (int k = 0; k < 27; k++) sum += brick[t.z + k / 9 - 1][t.y + k / 3 % 3 - 1][t.x + k % 3 - 1];
  out[IDX3(p.x, p.y, p.z)] = sum;
}

void smooth(const float* d_in, float* d_out, int n) {
  const std::vector<float> taps(2 * RADIUS + 1, 1.0f / (2 * RADIUS + 1));
  CUDA_SAFE_CALL(cudaMemcpyToSymbol(c_taps, taps.data(), sizeof(c_taps)));
  stencil_1d<<<(n + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(d_in, d_out, n);
}

int main() {
  using Clock = std::chrono::steady_clock;
  const int nx = 512, ny = 512, steps = 1000;
  float *d_u, *d_next;
  CUDA_SAFE_CALL(cudaMalloc(&d_u, nx * ny * sizeof(float)));
  CUDA_SAFE_CALL(cudaMalloc(&d_next, nx * ny * sizeof(float)));
  CUDA_SAFE_CALL(cudaMemset(d_u, 0, nx * ny * sizeof(float)));
  CUDA_SAFE_CALL(cudaFuncSetCacheConfig(heat_2d, cudaFuncCachePreferShared));

  const Clock::time_point start = Clock::now();
  for (int step = 0; step < steps; step++) {
    heat_2d<<<dim3(nx / BX, ny / BY), dim3(BX, BY)>>>(d_u, d_next, 0.2f, nx, ny);
    std::swap(d_u, d_next);
  }
  smooth(d_u, d_next, nx * ny);
  CUDA_SAFE_CALL(cudaDeviceSynchronize());
  std::cout << std::fixed << std::setprecision(3)
            << std::chrono::duration<double>(Clock::now() - start).count() << " s\n";
}
