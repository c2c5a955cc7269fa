#pragma once

// The images of one call, on their way to and from its arrays: channels, shapes and scaling.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/arrays/picture.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::tools {

struct PictureOptions {
  /// Colour becomes its luma, where a parameter has no room for it.
  bool grey = false;
  /// A parameter of one channel gets this of red, green, blue and alpha.
  std::optional<int> channel{};
  /// With a `channel`: an image's alpha is what the kernel made of it, even where it could be kept.
  bool alpha_too = false;
  /// Of the samples that are written: 8 or 16, or 0 to go by the type and the inputs.
  int depth = 0;
};

/// What a format takes for white: just 255 and 65535, or any maxval.
enum class Whites : std::uint8_t { full, any };

/// What is written follows what was read.
class Pictures {
 public:
  explicit Pictures(PictureOptions options = {}) : options_(options) {}

  /// The result has `lane_type(wanted.type)`.
  Array to_array(Picture picture, const Wanted& wanted);
  /// `wanted` is the parameter that `array` was for.
  [[nodiscard]] Picture from_array(const Array& array, const Wanted& wanted,
                                   Whites whites = Whites::full) const;

  /// Those that the images had, from which one `channel` was taken. Empty if none was.
  [[nodiscard]] std::optional<Channels> channels_split() const { return split_; }

 private:
  struct Input {
    std::vector<std::string> extents;
    Picture header;
    bool is_folded_colour = false;
  };

  Picture fit_channels(Picture picture, Channels channels, const Wanted& wanted);
  [[nodiscard]] Picture header_for(const Array& array, const Wanted& wanted) const;
  [[nodiscard]] std::uint16_t white_for(Element element) const;
  [[nodiscard]] bool keeps_alpha(const Picture& picture, const Wanted& wanted) const;

  PictureOptions options_;
  std::vector<Input> inputs_;
  std::optional<Channels> split_;
  /// That of the first image that was split and lets anything through.
  std::optional<Picture> alpha_;
  /// The largest among the images that were passed as integers, as those had it.
  std::optional<double> integers_white_;
};

/// `picture` with those channels, where that loses no colour. To lose alpha gets a warning.
Picture keep_colour(Picture picture, Channels channels, const Wanted& wanted,
                    std::string_view advice);

/// How well a parameter of that type would take an image with that header. Less is better.
int misfit(const Picture& header, Type type);

}  // namespace kerndock::tools
