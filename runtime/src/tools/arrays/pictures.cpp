#include "tools/arrays/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "schema/layout.hpp"
#include "tools/arrays/picture_form.hpp"

namespace kerndock::tools {
namespace {

/// What stands for white. Other integers have a file's own samples.
std::optional<double> white_in(Element element) {
  if (element == Element::u8) return 255;
  if (element == Element::u16) return 65535;
  const bool is_real = !schema::is_integer(schema::scalar_type(element));
  return is_real || element == Element::boolean ? std::optional(1.0) : std::nullopt;
}

/// Each value that a sample may have, as an element.
Array levels_of(std::uint16_t white, Type type) {
  Array levels = Array::zeros(type, Shape{white + 1});
  for (int sample = 0; sample <= white; ++sample) {
    double value = sample * white_in(type.element).value_or(white) / white;
    if (schema::is_integer(type)) value = std::round(value);
    if (!schema::store_number(value, type.element,
                              &levels.bytes[std::size_t{type.size} * sample])) {
      fail(Code::bad_argument, "its samples go up to {}, which doesn't fit in {}", white,
           to_string(type));
    }
  }
  return levels;
}

/// The place in an array of a picture's sample.
std::size_t place_of(std::size_t sample, const Picture& picture, const PictureForm& form) {
  if (form.axis != PictureForm::Axis::first) return sample;
  const auto count = static_cast<std::size_t>(picture.channels.count);
  return sample % count * picture.pixels() + sample / count;
}

double real_at(const Array& array, std::size_t index) {
  double value = 0;
  if (!schema::store_number(array.at(index), Element::f64, &value)) {
    fail(Code::bad_argument, "element {} is complex, so it is no sample of an image", index);
  }
  return value;
}

void warn_of(const Wanted& wanted, const std::string& doubt) {
  if (wanted.warn) wanted.warn(doubt);
}

}  // namespace

Picture keep_colour(Picture picture, Channels channels, const Wanted& wanted,
                    std::string_view advice) {
  if (!channels.has_colour() && !picture.looks_grey()) {
    fail(Code::bad_argument, "it is in colour, but {}", advice);
  }
  if (!channels.has_alpha() && !picture.looks_opaque()) {
    warn_of(wanted, "its alpha is dropped, though it is not all opaque");
  }
  return with_channels(std::move(picture), channels);
}

int misfit(const Picture& header, Type type) {
  const Type lane = lane_type(type);
  const Channels channels{static_cast<int>(type.size / lane.size)};
  const bool loses_channels = channels.count > 4 ||
                              (header.channels.has_colour() && !channels.has_colour()) ||
                              (header.channels.has_alpha() && !channels.has_alpha());
  const Element stored = header.bytes_per_sample() == 1 ? Element::u8 : Element::u16;
  const int by_element = lane.element == stored ? 0 : schema::is_integer(lane) ? 2 : 1;
  const int by_channels = loses_channels ? (channels.has_colour() ? 5 : 6) : channels.count;
  return 3 * by_channels + by_element;
}

Picture Pictures::fit_channels(Picture picture, Channels channels, const Wanted& wanted) {
  if (channels.count == 1 && options_.channel) {
    split_ = Channels::with(split_.has_colour() || picture.channels.has_colour(),
                            split_.has_alpha() || picture.channels.has_alpha());
    return one_channel(picture, *options_.channel);
  }
  if (options_.grey && !channels.has_colour()) {
    const Channels grey = Channels::with(false, picture.channels.has_alpha());
    picture = with_channels(std::move(picture), grey);
  }
  return keep_colour(
      std::move(picture), channels, wanted,
      "this parameter takes grey; --grey converts it, and `run --each-channel` makes "
      "a call for each channel");
}

Array Pictures::to_array(Picture picture, const Wanted& wanted) {
  const PictureForm form = picture_form(wanted);
  const bool is_flat = wanted.rank < 2;
  const Channels channels = form.channels.value_or(options_.grey ? Channels{} : picture.channels);
  picture = fit_channels(std::move(picture), channels, wanted);
  if (is_flat && !form.channels && channels.count > 1) {
    warn_of(wanted, text("its {} channels are passed side by side, since the schema has no shape "
                         "for them",
                         channels.count));
  }
  inputs_.push_back({wanted.extents, {picture.rows, picture.cols, channels, picture.white}});

  Shape shape{picture.rows, picture.cols, channels.count};
  if (form.axis == PictureForm::Axis::first) shape = {channels.count, picture.rows, picture.cols};
  if (channels.count == 1 && wanted.rank <= 2) shape = {picture.rows, picture.cols};
  // Nothing folds into a schema of more dimensions.
  std::vector<std::int64_t> extents(shape.begin(), shape.end());
  const std::size_t lane_axes = lane_type(wanted.type) != wanted.type ? 1 : 0;
  while (extents.size() < wanted.rank + lane_axes) extents.insert(extents.begin(), 1);

  const Array levels = levels_of(picture.white, lane_type(wanted.type));
  Array array = Array::zeros(levels.type, Shape(extents));
  const std::size_t size = levels.type.size;
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    std::copy_n(&levels.bytes[picture.samples[i] * size], size,
                &array.bytes[place_of(i, picture, form) * size]);
  }
  return array;
}

Picture Pictures::header_for(const Array& array, const Wanted& wanted) const {
  const PictureForm form = picture_form(wanted);
  std::span<const std::int64_t> shape(array.layout.shape().begin(), array.layout.shape().end());
  const bool has_lanes = lane_type(wanted.type) != wanted.type;
  if (wanted.rank < 2 && shape.size() == (has_lanes ? 2 : 1)) {
    for (const auto& [extents, header] : inputs_) {
      Picture like{header.rows, header.cols, form.channels.value_or(header.channels)};
      if (extents == wanted.extents && like.sample_count() == array.size()) return like;
    }
    fail(Code::bad_argument, "it is flat, so give it a shape first, as zeros:ROWS,COLS does");
  }
  const bool has_axis = form.axis != PictureForm::Axis::none && (has_lanes || shape.size() > 2);
  const std::size_t rank = has_axis ? 3 : 2;
  while (shape.size() > rank && shape.front() == 1) shape = shape.subspan(1);
  const std::size_t first = form.axis == PictureForm::Axis::first ? 1 : 0;
  const std::int64_t count = has_axis && shape.size() == rank ? shape[first == 1 ? 0 : 2] : 1;
  if (shape.size() != rank || count < 1 || count > 4 ||
      count != form.channels.value_or(Channels{static_cast<int>(count)}).count) {
    fail(Code::bad_argument, "its shape is {}, which is not that of one image",
         to_string(array.layout.shape()));
  }
  const std::span<const std::int64_t> sides = shape.subspan(has_axis ? first : 0, 2);
  check_picture_size(sides[0], sides[1]);
  return {static_cast<std::size_t>(sides[0]), static_cast<std::size_t>(sides[1]),
          Channels{static_cast<int>(count)}};
}

std::uint16_t Pictures::white_for(Element element) const {
  const auto is_deep = [](const Input& input) { return input.header.white > 255; };
  const bool is_narrow = element == Element::u8 || element == Element::boolean;
  const bool is_wide = element == Element::u16 ||
                       (!is_narrow && std::any_of(inputs_.begin(), inputs_.end(), is_deep));
  return options_.depth == 16 || (options_.depth == 0 && is_wide) ? 65535 : 255;
}

Picture Pictures::from_array(const Array& array, const Wanted& wanted) const {
  const PictureForm form = picture_form(wanted);
  Picture picture = header_for(array, wanted);
  picture.white = white_for(array.type.element);
  const double white = white_in(array.type.element).value_or(picture.white);
  std::int64_t clamped = 0;
  std::int64_t not_numbers = 0;
  picture.samples.resize(picture.sample_count());
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    const double level =
        std::round(real_at(array, place_of(i, picture, form)) * picture.white / white);
    if (std::isnan(level)) {
      ++not_numbers;
      continue;
    }
    if (level < 0 || level > picture.white) ++clamped;
    picture.samples[i] = static_cast<std::uint16_t>(std::clamp<double>(level, 0, picture.white));
  }
  if (clamped != 0) {
    warn_of(wanted, text("clamped {} to the range from 0 to {}", counted(clamped, "value"), white));
  }
  if (not_numbers != 0) warn_of(wanted, text("wrote {} as 0", counted(not_numbers, "NaN")));
  return picture;
}

}  // namespace kerndock::tools
