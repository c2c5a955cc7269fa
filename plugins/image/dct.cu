// The orthonormal DCT-II of each 8 by 8 square of an image, and its inverse.
//
// Eight threads share a square. Each loads and transforms one column, so that a warp's accesses run
// along the image's rows whatever their alignment. They then exchange those for the square's rows.

#include <cstddef>

namespace {

constexpr int side = 8;
constexpr int threads = 256;  // The manifest's block.

struct Line {
  float values[side];
};

template <bool Inverse>
__device__ Line transform(const Line& line) {
  // cN is cos(N pi / 16) / 2.
  constexpr float c1 = 0.490392640F, c2 = 0.461939766F, c3 = 0.415734806F, c4 = 0.353553391F,
                  c5 = 0.277785117F, c6 = 0.191341716F, c7 = 0.097545161F;
  // clang-format off
  constexpr float basis[side][side] = {{c4,  c4,  c4,  c4,  c4,  c4,  c4,  c4},
                                       {c1,  c3,  c5,  c7, -c7, -c5, -c3, -c1},
                                       {c2,  c6, -c6, -c2, -c2, -c6,  c6,  c2},
                                       {c3, -c7, -c1, -c5,  c5,  c1,  c7, -c3},
                                       {c4, -c4, -c4,  c4,  c4, -c4, -c4,  c4},
                                       {c5, -c1,  c7,  c3, -c3, -c7,  c1, -c5},
                                       {c6, -c2,  c2, -c6, -c6,  c2, -c2,  c6},
                                       {c7, -c5,  c3, -c1,  c1, -c3,  c5, -c7}};
  // clang-format on
  Line result{};
#pragma unroll
  for (int i = 0; i < side; ++i) {
#pragma unroll
    for (int j = 0; j < side; ++j) {
      result.values[i] += (Inverse ? basis[j][i] : basis[i][j]) * line.values[j];
    }
  }
  return result;
}

/// `out` may be `image`, since a thread writes only the pixels that it has read.
template <bool Inverse>
__device__ void transform_squares(const float* image, float* out, std::size_t rows,
                                  std::size_t cols, std::size_t pitch, std::size_t out_pitch) {
  // The block's squares, side by side. The spare column spreads them over the memory's banks.
  __shared__ float strip[side][threads + 1];

  const std::size_t thread = std::size_t{blockIdx.x} * threads + threadIdx.x;
  const std::size_t top = thread / cols * side;
  const std::size_t col = thread % cols;
  const bool is_inside = top < rows;

  Line line{};
  if (is_inside) {
    for (int i = 0; i < side; ++i) line.values[i] = image[(top + i) * pitch + col];
  }
  line = transform<Inverse>(line);
  for (int i = 0; i < side; ++i) strip[i][threadIdx.x] = line.values[i];
  __syncwarp();

  float* row = &strip[threadIdx.x % side][threadIdx.x / side * side];
  for (int i = 0; i < side; ++i) line.values[i] = row[i];
  line = transform<Inverse>(line);
  for (int i = 0; i < side; ++i) row[i] = line.values[i];
  __syncwarp();

  if (is_inside) {
    for (int i = 0; i < side; ++i) out[(top + i) * out_pitch + col] = strip[i][threadIdx.x];
  }
}

}  // namespace

__global__ void dct(const float* image, float* out, std::size_t rows, std::size_t cols,
                    std::size_t pitch, std::size_t out_pitch) {
  transform_squares<false>(image, out, rows, cols, pitch, out_pitch);
}

__global__ void idct(const float* image, float* out, std::size_t rows, std::size_t cols,
                     std::size_t pitch, std::size_t out_pitch) {
  transform_squares<true>(image, out, rows, cols, pitch, out_pitch);
}
