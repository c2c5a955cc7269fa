// Kernels with backwards. `bug` plants a mistake in one, so that there is little to compile.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

enum Bug {
  no_bug = 0,
  wrong_sign = 1,
  no_mean_term = 2,
  one_row = 3,
  wrong_weight = 4,
  ignores_grad_y = 5,
  long_rows = 6,
  only_in_f16 = 7,
  without_bias = 8,
  without_grad_w = 9,
  no_scale = 10,
  no_tail = 11,
  one_element = 12,
  no_mask = 13,
  not_a_number = 14,
  overruns = 15,
  hangs = 16,
  no_conjugate = 17,
  nan_when_large = 18,
  nan_when_flat = 19,
  all_zero = 20,
};

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A thread for each row.
template <class T>
__global__ void norm(const T* x, const T* w, const T* b, T* y, float* mean, float* rstd, int rows,
                     int cols, int pitch, int /*bug*/) {
  const int row = thread_index();
  if (row >= rows) return;
  float sum = 0;
  float squares = 0;
#pragma unroll 1
  for (int col = 0; col < cols; ++col) sum += float(x[row * pitch + col]);
  mean[row] = sum / cols;
#pragma unroll 1
  for (int col = 0; col < cols; ++col) {
    const float centred = float(x[row * pitch + col]) - mean[row];
    squares += centred * centred;
  }
  rstd[row] = rsqrtf(squares / cols + 1e-5f);
#pragma unroll 1
  for (int col = 0; col < cols; ++col) {
    const float unit = (float(x[row * pitch + col]) - mean[row]) * rstd[row];
    y[row * cols + col] = T(unit * float(w[col]) + (b != nullptr ? float(b[col]) : 0));
  }
}

template <class T>
__global__ void norm_rows(const T* x, const T* w, const T* b, const float* mean, const float* rstd,
                          const T* grad_y, T* grad_x, int rows, int cols, int bug) {
  const int row = thread_index();
  if (row >= rows) return;
  const auto unit = [&](int col) { return (float(x[row * cols + col]) - mean[row]) * rstd[row]; };
  const auto pull = [&](int col) {
    return (bug == ignores_grad_y ? 1 : float(grad_y[row * cols + col])) * float(w[col]);
  };
  float mean_term = 0;
  float variance_term = 0;
#pragma unroll 1
  for (int col = 0; col < cols; ++col) {
    mean_term += pull(col) / cols;
    variance_term += pull(col) * unit(col) / cols;
  }
  if (bug == no_mean_term || (bug == one_row && row == 70) || (bug == long_rows && cols > 1000) ||
      (bug == only_in_f16 && sizeof(T) == 2) || (bug == without_bias && b == nullptr)) {
    mean_term = 0;
  }
  const float factor = bug == wrong_sign ? -rstd[row] : rstd[row];
#pragma unroll 1
  for (int col = 0; col < cols; ++col) {
    grad_x[row * cols + col] = T(factor * (pull(col) - mean_term - unit(col) * variance_term));
  }
}

template <class T>
__global__ void norm_columns(const T* x, const float* mean, const float* rstd, const T* grad_y,
                             T* grad_w, T* grad_b, int rows, int cols, int bug) {
  const int col = thread_index();
  if (col >= cols) return;
  float for_w = 0;
  float for_b = 0;
#pragma unroll 1
  for (int row = 0; row < rows; ++row) {
    const float given = float(grad_y[row * cols + col]);
    const float centred = float(x[row * cols + col]) - mean[row];
    for_w += given * centred * (bug == wrong_weight ? 1 : rstd[row]);
    for_b += given;
  }
  if (grad_w != nullptr) grad_w[col] = T(for_w);
  if (grad_b != nullptr) grad_b[col] = T(bug == without_grad_w && grad_w == nullptr ? 0 : for_b);
}

// Functions that are hard on finite differences.
enum Op {
  relu,
  clamp,
  logarithm,
  root,
  reciprocal,
  steep,
  saturating,
  noisy,
  stairs,
  waves,
  masked,
  swallowed
};

template <class T>
__global__ void map(const T* x, T* y, float scale, int n, int op, int /*bug*/) {
  const int i = thread_index();
  if (i >= n) return;
  const float v = float(x[i]) * scale;
  float result = fmaxf(v, 0);
  if (op == clamp) result = fminf(fabsf(v), 0.5f);
  if (op == logarithm) result = __logf(v);
  if (op == root) result = sqrtf(v);
  if (op == reciprocal) result = 1 / v;
  if (op == steep) result = __expf(5 * v);
  if (op == saturating) result = 1 / (1 + __expf(-8 * v));
  if (op == noisy) result = __fadd_rn(v, 300) - 300;
  if (op == stairs) result = v + floorf(4 * v);
  if (op == waves) result = __sinf(40 * v);
  if (op == masked && i % 4 == 0) result = -INFINITY;
  if (op == swallowed) result = 1e7f + 0.1f * v;
  y[i] = T(result);
}

template <class T, bool is_wrong = false>
__global__ void map_backward(const T* x, const T* y, const T* grad_y, T* grad_x, float scale, int n,
                             int op, int bug) {
  const int i = thread_index();
  if (i >= n) return;
  const float v = float(x[i]) * scale;
  const float result = float(y[i]);
  float slope = result > 0 || bug == no_mask ? 1 : 0;
  if (op == clamp) slope = result < 0.5f ? copysignf(1, v) : 0;
  if (op == logarithm) slope = 1 / v;
  if (op == root) slope = 0.5f / result;
  if (op == reciprocal) slope = -1 / (v * v);
  if (op == steep) slope = 5 * result;
  if (op == saturating) slope = 8 * result * (1 - result);
  if (op == noisy || op == stairs) slope = 1;
  if (op == waves) slope = 40 * __cosf(40 * v);
  if (op == swallowed) slope = 0.1f;

  if (bug != no_scale) slope *= scale;
  if (bug == wrong_sign || is_wrong || (bug == one_element && i == 2718)) slope = -slope;
  if (bug == no_tail && n > 256 && i >= n / 4 * 4) slope = 0;
  if (bug == not_a_number && i == 20) slope = nanf("");
  if ((bug == nan_when_large && v > 1) || (bug == nan_when_flat && result == 0)) slope = nanf("");
  if (bug == all_zero) slope = 0;
  while (bug == hangs &&
         *static_cast<const volatile char*>(static_cast<const void*>(x)) != n + 999) {
  }
  grad_x[bug == overruns ? i + 1 : i] = T(slope * float(grad_y[i]));
}

// The greatest of the chosen elements. There are ties, where an index comes twice.
__global__ void greatest(const float* x, const int* index, float* y, int* where, int m) {
  int best = index[0];
  for (int i = 1; i < m; ++i) best = x[index[i]] > x[best] ? index[i] : best;
  *y = x[best];
  *where = best;
}

__global__ void greatest_backward(const int* where, const float* grad_y, float* grad_x, int n) {
  if (*where < n) grad_x[*where] = *grad_y;
}

// The squares in any order, and beside them, where each came from.
__global__ void heap(const float* x, float* y, float* from, int* count, int n) {
  const int i = thread_index();
  if (i >= n) return;
  const int place = atomicAdd(count, 1);
  y[place] = x[i] * x[i];
  from[place] = i;
}

__global__ void heap_backward(const float* x, const float* grad_y, float* grad_x, int n) {
  const int i = thread_index();
  if (i < n) grad_x[i] = 2 * x[i] * grad_y[0];
}

__global__ void square(const float2* z, float2* y, int n, int /*bug*/) {
  const int i = thread_index();
  if (i < n) y[i] = {z[i].x * z[i].x - z[i].y * z[i].y, 2 * z[i].x * z[i].y};
}

// PyTorch's convention: the gradient, times the conjugate of the derivative.
__global__ void square_backward(const float2* z, const float2* grad_y, float2* grad_z, int n,
                                int bug) {
  const int i = thread_index();
  if (i >= n) return;
  const float2 slope{2 * z[i].x, (bug == no_conjugate ? 2 : -2) * z[i].y};
  const float2 given = grad_y[i];
  grad_z[i] = {given.x * slope.x - given.y * slope.y, given.x * slope.y + given.y * slope.x};
}
