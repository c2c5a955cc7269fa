#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct Picture {
  int rows;
  int cols;
  Floats pixels;

  /// Beyond the edges, the nearest pixel.
  [[nodiscard]] double at(int row, int col) const {
    return pixels[std::clamp(row, 0, rows - 1) * cols + std::clamp(col, 0, cols - 1)];
  }
};

template <class Pixel>
Picture draw(int rows, int cols, const Pixel& pixel) {
  Picture picture{rows, cols, Floats(rows * cols)};
  for (int i = 0; i < rows * cols; ++i) picture.pixels[i] = pixel(i / cols, i % cols);
  return picture;
}

Picture noise(int rows, int cols) {
  return draw(rows, cols, [](int row, int col) { return (row * 131 + col * col * 17 + 5) % 256; });
}

Picture filtered(const Picture& image, const Floats& weights) {
  return draw(image.rows, image.cols, [&](int row, int col) {
    double total = 0;
    for (int i = 0; i < 9; ++i) total += weights[i] * image.at(row + i / 3 - 1, col + i % 3 - 1);
    return total;
  });
}

/// By the DCT-II's definition.
Picture spectrum_of(const Picture& image) {
  const auto wave = [](int frequency, int i) {
    return std::sqrt(frequency == 0 ? 1.0 / 8 : 2.0 / 8) *
           std::cos(std::numbers::pi * (i + 0.5) * frequency / 8);
  };
  return draw(image.rows, image.cols, [&](int row, int col) {
    double total = 0;
    for (int i = 0; i < 64; ++i) {
      total += image.at(row / 8 * 8 + i / 8, col / 8 * 8 + i % 8) * wave(row % 8, i / 8) *
               wave(col % 8, i % 8);
    }
    return total;
  });
}

/// With `gap` elements of -1 before each row.
Floats spaced(const Picture& picture, int gap) {
  const auto pixel = [&](int row, int col) { return col < gap ? -1 : picture.at(row, col - gap); };
  return draw(picture.rows, gap + picture.cols, pixel).pixels;
}

bool is_close(const Floats& a, const Floats& b) {
  return std::ranges::equal(a, b, [](float x, float y) { return std::abs(x - y) < 1e-3; });
}

/// On dense images, and on misaligned ones with gaps between their rows.
void check_kernel(Stream& stream, const char* kernel, const Picture& image,
                  const Picture& expected) {
  const auto view = [&](const Buffer<float>& all, int gap) {
    return all.slice(gap, all.size() - gap)
        .strided({image.rows, image.cols}, {gap + image.cols, 1});
  };
  for (const int gap : {0, 1}) {
    const int out_gap = 3 * gap;
    INFO(std::string(kernel), " of ", image.rows, " by ", image.cols, ", with a gap of ", gap);
    const Buffer<float> out = stream.upload(Floats(image.rows * (out_gap + image.cols), -1));
    stream.dispatch(kernel, view(stream.upload(spaced(image, gap)), gap), view(out, out_gap));
    REQUIRE(is_close(stream.download(out), spaced(expected, out_gap)));
  }
}

TEST_CASE_FIXTURE(OnDevice, "dct gives each square's spectrum, and idct undoes it") {
  for (const auto& [rows, cols] : {std::array{8, 8}, {40, 24}, {16, 264}, {272, 8}}) {
    const Picture image = noise(rows, cols);
    const Picture spectrum = spectrum_of(image);
    check_kernel(stream, "dct", image, spectrum);
    check_kernel(stream, "idct", spectrum, image);
  }
}

TEST_CASE_FIXTURE(OnDevice, "dct works in place, on host data") {
  Picture image = noise(16, 24);
  const Picture spectrum = spectrum_of(image);
  runtime.dispatch("dct", image.pixels, image.pixels, arg("rows", 16));
  CHECK(is_close(image.pixels, spectrum.pixels));
}

TEST_CASE_FIXTURE(OnDevice, "dct and idct refuse an image that is not made of whole squares") {
  const Buffer<float> wide = stream.allocate<float>({8, 12});
  CHECK_REFUSED(stream.dispatch("dct", wide, wide), bad_argument, "image.dct", "cols % 8 == 0");
  const Buffer<float> tall = wide.reshape({12, 8});
  CHECK_REFUSED(stream.dispatch("idct", tall, tall), bad_argument, "image.idct", "rows % 8 == 0");
}

TEST_CASE_FIXTURE(OnDevice, "blur is a Gaussian that repeats the edges, at any size") {
  const Floats gaussian{0.0625, 0.125, 0.0625, 0.125, 0.25, 0.125, 0.0625, 0.125, 0.0625};
  for (const auto& [rows, cols] : {std::array{1, 1}, {1, 300}, {300, 1}, {8, 2}, {17, 259}}) {
    const Picture image = noise(rows, cols);
    check_kernel(stream, "blur", image, filtered(image, gaussian));
  }
}

TEST_CASE_FIXTURE(OnDevice, "blur lays the weights that it is given over the image, unflipped") {
  const Floats weights{1, 2, 3, 4, 5, 6, 7, 8, -9};
  stream.set_global("image.weights", weights);
  const Picture image = noise(11, 13);
  check_kernel(stream, "blur", image, filtered(image, weights));
}

}  // namespace
}  // namespace kerndock::test
