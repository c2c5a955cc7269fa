// Kernels whose schemas can be inferred. Each follows its expected params and keys.

#include <cuda_fp16.h>

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define AT_MOST_64 __launch_bounds__(64)

// expect: in f32 x[n], out f32 y[n], f32 a, i32 n | threads = "n"
__global__ void forgot_const(float* x, float* y, float a, int n) {
  const int i = INDEX;
  if (i >= n) return;
  y[i] = a * x[i];
}

// expect: in f64 x[n], inout f64 y[n], u64 n | threads = "n"
__global__ void grid_stride(const double* x, double* y, size_t n) {
  for (size_t i = INDEX; i < n; i += size_t{blockDim.x} * gridDim.x) y[i] += x[i];
}

// expect: in f32 x[n], inout f32 y[n], i32 n | threads = "n"
__global__ void sometimes(const float* x, float* y, int n) {
  const int i = INDEX;
  if (i < n && x[i] > 0) y[i] = x[i];
}

// expect: in f32 x[n], out f32 y[n], i32 n, i32 mode | threads = "n"
__global__ void either_way(const float* x, float* y, int n, int mode) {
  const int i = INDEX;
  if (i >= n) return;
  if (mode == 7) {
    y[i] = sinf(x[i]);
  } else {
    y[i] = x[i];
  }
}

// expect: in f32 x[n], inout f32 y[n], i32 n, i32 enabled | threads = "n"
__global__ void if_asked(const float* x, float* y, int n, int enabled) {
  const int i = INDEX;
  if (i < n && enabled != 0) y[i] = x[i];
}

// expect: out i32 x[last + 1], i32 last | threads = "last + 1"
__global__ void inclusive(int* x, int last) {
  const int i = INDEX;
  if (i <= last) x[i] = i;
}

// expect: out f32 y[1000] | threads = 1000
__global__ void up_to_a_constant(float* y) {
  const int i = INDEX;
  if (i >= 1000) return;
  y[i] = 7;
}

// expect: inout f32 y[1028] | threads = 257
__global__ void constant_by_fours(float* y) {
  const int i = 4 * INDEX;
  if (i + 3 >= 1028) return;
  for (int k = 0; k < 4; ++k) y[i + k] += 1;
}

// expect: inout f32 y[1025] | grid = 5 | block = 256
__global__ void one_past_whole_blocks(float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < 1025) y[i] += 1;
}

// expect: out f32 y[8] | grid = 1 | block = 256
__global__ void eight(float* y) {
  const int i = INDEX;
  if (i < 8) y[i] = 7;
}

// expect: out f32 y[1000] | threads = 999 | block = 256
__global__ void last_apart(float* y) {
  const int i = INDEX;
  if (i < 999) {
    y[i] = 7;
  } else if (i == 999) {
    y[i] = 8;
  }
}

// expect: inout f32 y[n + 4], i32 n | threads = "n + 4"
__global__ void pads(float* y, int n) {
  const int i = INDEX;
  if (i < n + 4 && (i < 2 || i >= n + 2)) y[i] = 7;
}

// expect: in f32 x[n], inout f32 y[n], i32 n | threads = "n + 3"
__global__ void starts_early(const float* x, float* y, int n) {
  const int i = static_cast<int>(INDEX) - 4;
  if (i >= 1 && i < n - 1) y[i] = x[i - 1] + x[i + 1];
}

// expect: inout f32 x[n] | threads = "n" | require = ["n % block.x == 0"]
__global__ void twice(float* x) { x[INDEX] *= 2; }

// expect: inout f32 x[n] | grid = 1 | block = "max(n, 1)" | require = ["n >= 1"]
__global__ void one_block(float* x) { x[threadIdx.x] += 1; }

// expect: out i32 out[1], in i32 pair[2] | grid = 1 | block = 1
__global__ void one_thread(int* out, int* pair) { *out = pair[0] * pair[1]; }

// expect: in f32 x[n + offset], out f32 y[n], i32 n, i32 offset | threads = "n"
// | require = ["offset >= 0"]
__global__ void shifted(const float* x, float* y, int n, int offset) {
  const int i = INDEX;
  if (i < n) y[i] = x[i + offset];
}

// expect: in align(16) f32 x[n], out align(16) f32 y[n], i32 n | threads = "ceil_div(n, 4)"
// | require = ["n % 4 == 0"]
__global__ void by_fours(const float* x, float* y, int n) {
  const int i = 4 * INDEX;
  if (i < n) *reinterpret_cast<float4*>(y + i) = *reinterpret_cast<const float4*>(x + i);
}

// expect: inout align(4) f16 x[n], i32 n | threads = "ceil_div(n, 2)"
__global__ void with_tail(__half* x, int n) {
  const int i = 2 * INDEX;
  if (i + 1 < n) {
    __half2& pair = *reinterpret_cast<__half2*>(x + i);
    pair = __hadd2(pair, pair);
  } else if (i < n) {
    x[i] = __hadd(x[i], x[i]);
  }
}

// expect: inout f32 x[n], i32 n | threads = "n" | block = 192
__global__ void fixed_block(float* x, int n) {
  const int i = blockIdx.x * 192 + threadIdx.x;
  if (i < n) x[i] += 1;
}

// expect: inout f32 x[n], i32 n | threads = "n" | block = 64 | tunable = true
__global__ void AT_MOST_64 bounded(float* x, int n) {
  const int i = INDEX;
  if (i < n) x[i] += 1;
}

// expect: in f32 x[rows, cols], out f32 y[cols, rows], i32 rows, i32 cols
// | threads = ["cols", "rows"]
__global__ void transpose(const float* x, float* y, int rows, int cols) {
  const int col = INDEX;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= cols || row >= rows) return;
  y[col * rows + row] = x[row * cols + col];
}

// expect: in u8 rgb[h, w, 3], out u8 grey[h : pitch, w], i32 w, i32 h, i32 pitch
// | threads = ["w", "h"]
__global__ void grey(const unsigned char* rgb, unsigned char* grey, int w, int h, int pitch) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w || y >= h) return;
  const unsigned char* pixel = rgb + 3 * (y * w + x);
  grey[y * pitch + x] = (pixel[0] + pixel[1] + pixel[2]) / 3;
}

// expect: in f32 u[h, w], inout f32 v[h, w], i32 w, i32 h | threads = ["w", "h"]
__global__ void interior(const float* u, float* v, int w, int h) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int i = y * w + x;
  if (x > 0 && y > 0 && x < w - 1 && y < h - 1) v[i] = u[i - 1] + u[i + 1] + u[i - w] + u[i + w];
}

// expect: out f32 v[d, h, w], i32 w, i32 h, i32 d | threads = ["w", "h", "d"]
__global__ void volume(float* v, int w, int h, int d) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < w && y < h && z < d) v[(z * h + y) * w + x] = x + y + z;
}

// expect: in f32 a[m, k], in f32 b[k, n], out f32 c[m, n], i32 m, i32 n, i32 k
// | threads = ["n", "m"]
__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const int col = INDEX;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

// expect: in f32 a[rows, k], in f32 b[k, n], out f32 c[rows, n], i32 n, i32 k
// | threads = ["n", "rows"] | block = [8, 8]
// | require = ["n % 8 == 0", "k % 8 == 0", "rows % 8 == 0"]
__global__ void tiled(const float* a, const float* b, float* c, int n, int k) {
  __shared__ float left[8][8], right[8][8];
  const int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 8 + x, row = blockIdx.y * 8 + y;
  float sum = 0;
  for (int start = 0; start < k; start += 8) {
    left[y][x] = a[row * k + start + x];
    right[y][x] = b[(start + y) * n + col];
    __syncthreads();
    for (int i = 0; i < 8; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// expect: in f32 a[rows, cols], in f32 x[cols], out f32 y[rows], i32 cols | grid = "rows"
// | block = 32
__global__ void warp_for_row(const float* a, const float* x, float* y, int cols) {
  float sum = 0;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) sum += a[blockIdx.x * cols + i] * x[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

// expect: in i32 x[n], inout i32 total[1], i32 n | threads = "n" | block = 128
__global__ void tree_of_128(const int* x, int* total, int n) {
  __shared__ int part[1024];
  const int i = INDEX;
  part[threadIdx.x] = i < n ? x[i] : 0;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, part[0]);
}

// expect: in i32 x[n], out i32 sums[grid.x], i32 n | threads = "n" | block = 256 | shared = 1024
__global__ void block_sums(const int* x, int* sums, int n) {
  extern __shared__ int parts[];
  const int i = INDEX;
  parts[threadIdx.x] = i < n ? x[i] : 0;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = parts[0];
}
