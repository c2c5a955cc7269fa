// Adding a tile of noise to a frame's brightness.

#include "tile.hpp"

__global__ void add_tile(const uchar4* image, uchar4* out, const __grid_constant__ Tile tile,
                         int amount, int rows, int cols) {
  const long long pixel = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long long row = pixel / cols;
  if (row >= rows) return;

  const int noise = tile.noise[row % Tile::side * Tile::side + pixel % cols % Tile::side];
  const int change = noise * (2 * amount + 1) / 256 - amount;
  const auto add = [&](int level) -> unsigned char { return min(max(level + change, 0), 255); };
  const uchar4 old = image[pixel];
  out[pixel] = {add(old.x), add(old.y), add(old.z), old.w};
}
