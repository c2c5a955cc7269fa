#pragma once

// An image as its file has it, whatever the format.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kerndock::tools {

inline constexpr std::uint64_t most_pixels = std::uint64_t{1} << 27;

/// Grey, or red, green and blue; and then perhaps alpha. So there are 1 to 4.
struct Channels {
  int count = 1;

  static Channels with(bool colour, bool alpha) { return {(colour ? 3 : 1) + (alpha ? 1 : 0)}; }
  [[nodiscard]] bool has_colour() const { return count > 2; }
  [[nodiscard]] bool has_alpha() const { return count % 2 == 0; }
};

struct Picture {
  std::size_t rows = 0;
  std::size_t cols = 0;
  Channels channels;
  std::uint16_t white = 255;  ///< The largest that a sample may be. As alpha, it is opaque.
  /// From the top left, with each pixel's side by side.
  std::vector<std::uint16_t> samples{};

  [[nodiscard]] std::size_t pixels() const { return rows * cols; }
  [[nodiscard]] std::size_t sample_count() const { return pixels() * channels.count; }
  /// In a file. The high one comes first.
  [[nodiscard]] std::size_t bytes_per_sample() const { return white > 255 ? 2 : 1; }

  /// Whether no pixel has a hue, and whether none lets anything through.
  [[nodiscard]] bool looks_grey() const;
  [[nodiscard]] bool looks_opaque() const;

  /// Sets the samples from, and gives them as, a file's bytes.
  void unpack(const unsigned char* bytes);
  [[nodiscard]] std::vector<unsigned char> pack() const;
};

/// How much of a file to read.
enum class Reading : std::uint8_t { header, all };

/// Throws unless it has from 1 to `most_pixels`.
void check_picture_size(std::uint64_t rows, std::uint64_t cols);

/// Colour becomes its luma, grey is repeated, and alpha is dropped or made opaque.
Picture with_channels(Picture picture, Channels wanted);

/// Red, green, blue or alpha, from 0 to 3, as a grey picture.
Picture one_channel(const Picture& picture, int channel);

}  // namespace kerndock::tools
