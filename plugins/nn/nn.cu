// The layers of a transformer that lie between its matrix products, and their gradients. All the
// arithmetic is in f32, and a result is rounded to `T` once.

#include <cstddef>

#include "columns.cuh"
#include "numbers.cuh"
#include "rows.cuh"
#include "share.cuh"

template <class T, int Packs>
__global__ void __launch_bounds__(1024)
    rmsnorm(const T* __restrict__ xs, const T* __restrict__ weights, T* __restrict__ ys,
            float* __restrict__ rstds, float eps, std::size_t rows, std::size_t cols) {
  const std::size_t row = own_row();
  if (row >= rows) return;
  xs += row * cols;
  ys += row * cols;
  with_share<T, Packs>(cols, xs, weights, ys)([&](auto share) {
    const auto x = share.read(xs);
    const auto weight = share.read(weights);
    const float rstd = rsqrtf(row_mean(share, [&](auto i) { return x(i) * x(i); }) + eps);
    share.write(ys, [&](auto i) { return x(i) * rstd * weight(i); });
    if (threadIdx.x == 0) rstds[row] = rstd;
  });
}

template <class T, int Packs>
__global__ void __launch_bounds__(1024)
    layernorm(const T* __restrict__ xs, const T* __restrict__ weights, const T* __restrict__ biases,
              T* __restrict__ ys, float* __restrict__ means, float* __restrict__ rstds, float eps,
              std::size_t rows, std::size_t cols) {
  const std::size_t row = own_row();
  if (row >= rows) return;
  xs += row * cols;
  ys += row * cols;
  with_share<T, Packs>(cols, xs, weights, biases, ys)([&](auto share) {
    const auto x = share.read(xs);
    // Distances from one of the elements keep their last places, however far the row is from 0.
    const float first = cols == 0 ? 0 : widen(xs[0]);
    const float mean = first + row_mean(share, [&](auto i) { return x(i) - first; });
    const float variance = row_mean(share, [&](auto i) { return (x(i) - mean) * (x(i) - mean); });
    const float rstd = rsqrtf(variance + eps);
    if (threadIdx.x == 0) {
      means[row] = mean;
      rstds[row] = rstd;
    }
    const auto weight = share.read(weights);
    const auto bias = share.read(biases);
    share.write(ys, [&](auto i) { return (x(i) - mean) * rstd * weight(i) + bias(i); });
  });
}

/// For layernorm, or with no `means` for rmsnorm.
template <class T, int Packs>
__global__ void __launch_bounds__(1024)
    norm_grad_x(const T* __restrict__ grad_ys, const T* __restrict__ xs,
                const T* __restrict__ weights, const float* __restrict__ means,
                const float* __restrict__ rstds, T* __restrict__ grad_xs, std::size_t rows,
                std::size_t cols) {
  const std::size_t row = own_row();
  if (row >= rows) return;
  grad_ys += row * cols;
  xs += row * cols;
  grad_xs += row * cols;
  const float mean = means == nullptr ? 0 : means[row];
  const float rstd = rstds[row];
  with_share<T, Packs>(cols, grad_ys, xs, weights, grad_xs)([&](auto share) {
    const auto grad_y = share.read(grad_ys);
    const auto x = share.read(xs);
    const auto weight = share.read(weights);
    const auto normal = [&](auto i) { return (x(i) - mean) * rstd; };
    const auto grad = [&](auto i) { return grad_y(i) * weight(i); };
    const float shift = means == nullptr ? 0 : row_mean(share, grad);
    const float slope = row_mean(share, [&](auto i) { return grad(i) * normal(i); });
    share.write(grad_xs, [&](auto i) { return (grad(i) - shift - slope * normal(i)) * rstd; });
  });
}

template <int Lanes, class T>
__device__ void sum_norm_slice(const T* grad_ys, const T* xs, const float* means,
                               const float* rstds, float2* partials, std::size_t rows,
                               std::size_t cols) {
  const auto terms = [&](std::size_t row, std::size_t col) {
    const auto grad_y = read_lanes<Lanes>(grad_ys + row * cols + col);
    const auto x = read_lanes<Lanes>(xs + row * cols + col);
    const float mean = means == nullptr ? 0 : means[row];
    const float rstd = rstds[row];
    return [=](int i) { return make_float2(grad_y(i) * ((x(i) - mean) * rstd), grad_y(i)); };
  };
  sum_columns<Lanes>(rows, cols, terms,
                     [&](std::size_t col, float2 sum) { partials[blockIdx.y * cols + col] = sum; });
}

/// What each slice of the rows adds to the gradients of the weight, in x, and of the bias, in y.
template <class T>
__global__ void __launch_bounds__(tile_threads, 2)
    norm_grad_slices(const T* grad_ys, const T* xs, const float* means, const float* rstds,
                     float2* partials, std::size_t rows, std::size_t cols) {
  if (are_whole_packs<T>(cols, grad_ys, xs)) {
    sum_norm_slice<pack_lanes<T>>(grad_ys, xs, means, rstds, partials, rows, cols);
  } else {
    sum_norm_slice<1>(grad_ys, xs, means, rstds, partials, rows, cols);
  }
}

template <class T>
__global__ void norm_grad_totals(const float2* partials, T* grad_weight, T* grad_bias,
                                 std::size_t slices, std::size_t cols) {
  const auto terms = [&](std::size_t slice, std::size_t col) {
    return [pair = partials[slice * cols + col]](int) { return pair; };
  };
  sum_columns<1>(slices, cols, terms, [&](std::size_t col, float2 sum) {
    if (grad_weight != nullptr) grad_weight[col] = narrow<T>(sum.x);
    if (grad_bias != nullptr) grad_bias[col] = narrow<T>(sum.y);
  });
}

template <class T, int Packs>
__global__ void __launch_bounds__(1024)
    softmax(const T* __restrict__ xs, T* __restrict__ ys, std::size_t rows, std::size_t cols) {
  const std::size_t row = own_row();
  if (row >= rows) return;
  xs += row * cols;
  ys += row * cols;
  with_share<T, Packs>(cols, xs, ys)([&](auto share) {
    const auto x = share.read(xs);
    const float greatest = row_max(share, x);
    const auto power = share.keep([&](auto i) { return quick_exp(x(i) - greatest); });
    const float scale = __fdividef(1, row_sum(share, power));
    share.write(ys, [&](auto i) { return power(i) * scale; });
  });
}

template <class T, int Packs>
__global__ void __launch_bounds__(1024)
    softmax_backward(const T* __restrict__ grad_ys, const T* __restrict__ ys,
                     T* __restrict__ grad_xs, std::size_t rows, std::size_t cols) {
  const std::size_t row = own_row();
  if (row >= rows) return;
  grad_ys += row * cols;
  ys += row * cols;
  grad_xs += row * cols;
  with_share<T, Packs>(cols, grad_ys, ys, grad_xs)([&](auto share) {
    const auto grad_y = share.read(grad_ys);
    const auto y = share.read(ys);
    const float expected = row_sum(share, [&](auto i) { return grad_y(i) * y(i); });
    share.write(grad_xs, [&](auto i) { return (grad_y(i) - expected) * y(i); });
  });
}

namespace {

/// Beyond this a sigmoid is exactly 0 or 1. Clamping to it keeps infinity from multiplying a zero.
constexpr float saturated = 128;

__device__ float sigmoid(float x) { return __fdividef(1, 1 + quick_exp(-x)); }

__device__ float silu(float x) { return fmaxf(x, -saturated) * sigmoid(x); }

__device__ float silu_slope(float x) {
  const float s = sigmoid(x);
  return s * (1 + fminf(fmaxf(x, -saturated), saturated) * (1 - s));
}

/// A block's part of an array of `n`, with one pack for each thread.
template <class T>
struct BlockRun {
  std::size_t start;
  std::size_t count;

  __device__ explicit BlockRun(std::size_t n) {
    const std::size_t most = pack_lanes<T> * blockDim.x;
    start = blockIdx.x * most;
    count = n - start < most ? n - start : most;
  }
};

}  // namespace

template <class T>
__global__ void silu_mul(const T* __restrict__ gates, const T* __restrict__ ups, T* __restrict__ ys,
                         std::size_t n) {
  const BlockRun<T> run(n);
  with_share<T, 1>(run.count, gates, ups, ys)([&](auto share) {
    const auto gate = share.read(gates + run.start);
    const auto up = share.read(ups + run.start);
    share.write(ys + run.start, [&](auto i) { return silu(gate(i)) * up(i); });
  });
}

template <class T>
__global__ void silu_mul_backward(const T* __restrict__ grad_ys, const T* __restrict__ gates,
                                  const T* __restrict__ ups, T* __restrict__ grad_gates,
                                  T* __restrict__ grad_ups, std::size_t n) {
  const BlockRun<T> run(n);
  with_share<T, 1>(run.count, grad_ys, gates, ups, grad_gates, grad_ups)([&](auto share) {
    const auto grad_y = share.read(grad_ys + run.start);
    const auto gate = share.read(gates + run.start);
    const auto up = share.read(ups + run.start);
    share.write(grad_gates + run.start,
                [&](auto i) { return silu_slope(gate(i)) * up(i) * grad_y(i); });
    share.write(grad_ups + run.start, [&](auto i) { return silu(gate(i)) * grad_y(i); });
  });
}

/// A row is one head at one position. A `direction` of -1 turns back, which gives the gradient.
template <class T>
__global__ void rotary(const T* __restrict__ xs, const float* __restrict__ cosines,
                       const float* __restrict__ sines, T* __restrict__ ys, std::size_t batch,
                       std::size_t seq, std::size_t heads, std::size_t dim, int direction) {
  const std::size_t row = own_row();
  if (row >= batch * seq * heads) return;
  const std::size_t half = dim / 2;
  const std::size_t position = row / heads % seq;
  xs += row * dim;
  ys += row * dim;
  cosines += position * half;
  sines += position * half;
  const auto sign = static_cast<float>(direction);
  with_share<T, 1>(half, xs, cosines, sines, ys)([&](auto share) {
    const auto low = share.read(xs);
    const auto high = share.read(xs + half);
    const auto cosine = share.read(cosines);
    const auto sine = share.read(sines);
    share.write(ys, [&](auto i) { return low(i) * cosine(i) - high(i) * (sign * sine(i)); });
    share.write(ys + half, [&](auto i) { return high(i) * cosine(i) + low(i) * (sign * sine(i)); });
  });
}
