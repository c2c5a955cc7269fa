// A 3 by 3 filter. Beyond its edges, the image repeats its nearest pixel.

#include <cstddef>

/// Row by row, as they lie over the image: the first weighs the pixel above and to the left.
__constant__ float weights[9] = {1 / 16.0F, 2 / 16.0F, 1 / 16.0F,  //
                                 2 / 16.0F, 4 / 16.0F, 2 / 16.0F,  //
                                 1 / 16.0F, 2 / 16.0F, 1 / 16.0F};

namespace {

/// A thread makes this many pixels of one column, which share most of their inputs. The manifest's
/// `threads` repeats it.
constexpr int run = 8;

/// The index before `i`, held within `count`.
__device__ std::size_t before(std::size_t i, std::size_t count) {
  return i == 0 ? 0 : (i <= count ? i : count) - 1;
}

}  // namespace

__global__ void blur(const float* image, float* out, std::size_t rows, std::size_t cols,
                     std::size_t pitch, std::size_t out_pitch) {
  const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t top = thread / cols * run;
  const std::size_t col = thread % cols;
  if (top >= rows) return;

  float window[run + 2][3];
#pragma unroll
  for (int i = 0; i < run + 2; ++i) {
    const float* row = image + before(top + i, rows) * pitch;
    for (int j = 0; j < 3; ++j) window[i][j] = row[before(col + j, cols)];
  }
#pragma unroll
  for (int i = 0; i < run; ++i) {
    float total = 0;
    for (int w = 0; w < 9; ++w) total += weights[w] * window[i + w / 3][w % 3];
    if (top + i < rows) out[(top + i) * out_pitch + col] = total;
  }
}
