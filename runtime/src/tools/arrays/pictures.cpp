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

/// For where the images give no sign that the factor in `[rows, cols * 3]` is of channels.
void warn_of_folding(const Wanted& wanted) {
  warn_of(wanted, text("[{}] is taken for colour, and not for a larger grey image",
                       join(wanted.extents, ", ")));
}

Shape shape_for(const Picture& picture, const PictureForm& form, const Wanted& wanted) {
  const auto rows = static_cast<std::int64_t>(picture.rows);
  const auto cols = static_cast<std::int64_t>(picture.cols);
  const std::int64_t count = picture.channels.count;
  const bool has_planes = form.axis == PictureForm::Axis::first;
  if (form.is_folded) return has_planes ? Shape{count * rows, cols} : Shape{rows, cols * count};
  if (count == 1 && wanted.rank <= 2) return {rows, cols};
  std::vector extents =
      has_planes ? std::vector{count, rows, cols} : std::vector{rows, cols, count};
  // Nothing folds into a schema of more dimensions.
  const std::size_t lane_axes = lane_type(wanted.type) != wanted.type ? 1 : 0;
  while (extents.size() < wanted.rank + lane_axes) extents.insert(extents.begin(), 1);
  return Shape(extents);
}

/// The array's shape, with an axis for the channels if it has them folded into another.
Shape unfolded_shape(const Array& array, const PictureForm& form) {
  const Shape& shape = array.layout.shape();
  const std::int64_t count = form.channels.value_or(Channels{}).count;
  const bool has_planes = form.axis == PictureForm::Axis::first;
  if (!form.is_folded || shape.size() != 2 || shape[has_planes ? 0 : 1] % count != 0) return shape;
  return has_planes ? Shape{count, shape[0] / count, shape[1]}
                    : Shape{shape[0], shape[1] / count, count};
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
    const Channels earlier = split_.value_or(Channels{});
    split_ = Channels::with(earlier.has_colour() || picture.channels.has_colour(),
                            earlier.has_alpha() || picture.channels.has_alpha());
    if (!alpha_ && !picture.looks_opaque()) alpha_ = one_channel(picture, 3);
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
  const bool wants_one = options_.grey || (is_flat && options_.channel);
  const Channels channels = form.channels.value_or(wants_one ? Channels{} : picture.channels);
  const bool is_folded_colour = form.is_folded && picture.channels.has_colour();
  if (form.is_folded && !is_folded_colour) warn_of_folding(wanted);
  if (form.is_transposed) {
    warn_of(wanted, text("an image's rows come first, so [{}] has its width and height swapped",
                         join(wanted.extents, ", ")));
  }
  picture = fit_channels(std::move(picture), channels, wanted);
  if (is_flat && !form.channels && channels.count > 1) {
    warn_of(wanted, text("its {} channels are passed side by side, since the schema has no shape "
                         "for them",
                         channels.count));
  }
  inputs_.push_back(
      {wanted.extents, {picture.rows, picture.cols, channels, picture.white}, is_folded_colour});

  const Array levels = levels_of(picture.white, lane_type(wanted.type));
  if (schema::is_integer(levels.type) && levels.type.element != Element::boolean) {
    const double white = white_in(levels.type.element).value_or(picture.white);
    integers_white_ = std::max(integers_white_.value_or(0), white);
  }
  Array array = Array::zeros(levels.type, shape_for(picture, form, wanted));
  const std::size_t size = levels.type.size;
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    std::copy_n(&levels.bytes[picture.samples[i] * size], size,
                &array.bytes[place_of(i, picture, form) * size]);
  }
  return array;
}

Picture Pictures::header_for(const Array& array, const Wanted& wanted) const {
  const PictureForm form = picture_form(wanted);
  const Shape unfolded = unfolded_shape(array, form);
  std::span<const std::int64_t> shape(unfolded.begin(), unfolded.end());
  const bool has_lanes = lane_type(wanted.type) != wanted.type;
  if (wanted.rank < 2 && shape.size() == (has_lanes ? 2 : 1)) {
    for (const Input& input : inputs_) {
      const Picture& header = input.header;
      Picture like{header.rows, header.cols, form.channels.value_or(header.channels)};
      if (input.extents == wanted.extents && like.sample_count() == array.size()) return like;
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

/// A kernel that inverts or darkens colours isn't meant for alpha, but one that resizes is.
bool Pictures::keeps_alpha(const Picture& picture, const Wanted& wanted) const {
  if (!split_ || !split_->has_alpha() || options_.alpha_too) return false;
  if (!alpha_) return true;
  if (alpha_->rows != picture.rows || alpha_->cols != picture.cols) return false;
  warn_of(wanted, "its alpha is the input's; if the kernel moves pixels, add --alpha-too");
  return true;
}

Picture Pictures::from_array(const Array& array, const Wanted& wanted, Whites whites) const {
  const PictureForm form = picture_form(wanted);
  if (form.is_folded && std::ranges::none_of(inputs_, &Input::is_folded_colour)) {
    warn_of_folding(wanted);
  }
  Picture picture = header_for(array, wanted);
  picture.white = white_for(array.type.element);
  const std::optional<double> own_white = white_in(array.type.element);
  const double white = own_white.value_or(integers_white_.value_or(picture.white));
  if (!own_white && whites == Whites::any && options_.depth == 0) {
    picture.white = static_cast<std::uint16_t>(white);
  }
  const bool has_old_alpha = keeps_alpha(picture, wanted);
  const auto count = static_cast<std::size_t>(picture.channels.count);
  const auto level_of = [&](std::size_t sample) -> double {
    if (!has_old_alpha || sample % count != count - 1) {
      return real_at(array, place_of(sample, picture, form)) * picture.white / white;
    }
    if (!alpha_) return picture.white;
    return static_cast<double>(alpha_->samples[sample / count]) * picture.white / alpha_->white;
  };
  std::int64_t clamped = 0;
  std::int64_t not_numbers = 0;
  picture.samples.resize(picture.sample_count());
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    const double level = std::round(level_of(i));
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
