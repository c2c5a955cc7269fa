#pragma once

// A small transformer's weights, on the host. They are seeded, and not trained.

#include <cmath>
#include <cstddef>
#include <kerndock/kerndock.hpp>
#include <random>
#include <vector>

namespace decoder {

constexpr std::size_t head_size = 64;

struct Sizes {
  std::size_t width = 1024;  ///< A multiple of the head's size.
  std::size_t layers = 12;
  std::size_t tokens = 4096;
  std::size_t positions = 128;

  [[nodiscard]] std::size_t hidden() const { return 3 * width; }
};

using Matrix = std::vector<kerndock::Half>;

template <class Gains, class Weights>
struct Layer {
  Gains attention_gains;
  Weights query, key, value, mix;
  Gains hidden_gains;
  Weights gate, up, down;
};

struct Model {
  explicit Model(const Sizes& given) : sizes(given) {
    const std::size_t width = sizes.width;
    embeddings = matrix(sizes.tokens, width);
    while (layers.size() < sizes.layers) {
      layers.push_back({gains(), matrix(width, width), matrix(width, width), matrix(width, width),
                        matrix(width, width), gains(), matrix(sizes.hidden(), width),
                        matrix(sizes.hidden(), width), matrix(width, sizes.hidden())});
    }
    last_gains = gains();
  }

  Sizes sizes;
  Matrix embeddings;  ///< They also turn the last values into each token's score.
  std::vector<Layer<std::vector<float>, Matrix>> layers;
  std::vector<float> last_gains;

 private:
  /// From -1 to 1.
  double next() { return static_cast<double>(random_() % 2001) / 1000 - 1; }

  Matrix matrix(std::size_t rows, std::size_t cols) {
    Matrix values(rows * cols);
    const double scale = std::sqrt(3.0 / static_cast<double>(cols));
    for (kerndock::Half& value : values) value = kerndock::Half(scale * next());
    return values;
  }

  std::vector<float> gains() {
    std::vector<float> values(sizes.width);
    for (float& value : values) value = static_cast<float>(1 + next() / 4);
    return values;
  }

  std::minstd_rand random_;
};

}  // namespace decoder
