// Kernels that only move data, by way of shared memory or a shuffle.

const int TILE_SIDE = 32;
const int ROWS_PER_PASS = 8;

// The extra column keeps a tile's columns out of a single bank.
template <typename T>
__global__ void transpose_padded(T* __restrict__ dst, const T* __restrict__ src, int rows,
                                 int cols) {
  __shared__ T tile[TILE_SIDE][TILE_SIDE + 1];

  const int r0 = blockIdx.y * TILE_SIDE;
  const int c0 = blockIdx.x * TILE_SIDE;
  const int lane = threadIdx.x;

#pragma unroll 4
  for (int k = threadIdx.y; k < TILE_SIDE; k += ROWS_PER_PASS) {
    if (r0 + k < rows && c0 + lane < cols) tile[k][lane] = src[size_t(r0 + k) * cols + c0 + lane];
  }
  __syncthreads();
#pragma unroll 4
  for (int k = threadIdx.y; k < TILE_SIDE; k += ROWS_PER_PASS) {
    if (c0 + k < cols && r0 + lane < rows) dst[size_t(c0 + k) * rows + r0 + lane] = tile[lane][k];
  }
}

template __global__ void transpose_padded<float>(float*, const float*, int, int);

extern __shared__ int staging[];

// Reverses each block's stretch in place. Spare threads leave before the barrier, which waits only
// for those that have not exited.
extern "C" __global__ void reverse_chunks(int* data, int n) {
  int base = blockIdx.x * blockDim.x;
  int len = min((int)blockDim.x, n - base);
  int t = threadIdx.x;
  if (t >= len) return;

  staging[t] = data[base + t];
  __syncthreads();
  data[base + t] = staging[len - 1 - t];
}

// delta[i] = x[i] - x[i - 1]. The lanes that leave early are above every lane that is read.
extern "C" __global__ void delta_encode(const long long* x, long long* delta, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i >= n) return;

  long long mine = x[i];
  long long before = __shfl_up_sync(~0u, mine, 1);
  if ((threadIdx.x & 31) == 0) before = i ? x[i - 1] : 0;
  delta[i] = mine - before;
}
