#include "tools/arrays/picture_form.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace kerndock::tools {
namespace {

using Axis = PictureForm::Axis;

std::optional<Channels> channels_numbered(std::string_view extent) {
  const std::int64_t count = parse_integer(trim(extent)).value_or(0);
  return count >= 1 && count <= 4 ? std::optional(Channels{static_cast<int>(count)}) : std::nullopt;
}

/// `rows`, `H`, `out_height` and their like.
bool names_rows(std::string_view extent) {
  const std::string name = to_lower(extent);
  return name == "h" || name == "ny" || name.ends_with("_h") || name.ends_with("rows") ||
         name.ends_with("height");
}

bool names_cols(std::string_view extent) {
  const std::string name = to_lower(extent);
  return name == "w" || name == "nx" || name.ends_with("_w") || name.ends_with("cols") ||
         name.ends_with("width");
}

bool names_channels(std::string_view extent) {
  const std::string name = to_lower(trim(extent));
  return name == "c" || name == "ch" || name.ends_with("channels");
}

bool are_transposed(std::string_view rows, std::string_view cols) {
  return names_cols(rows) && names_rows(cols);
}

[[noreturn]] void refuse_extents(std::span<const std::string> extents) {
  fail(Code::bad_argument,
       "[{}] doesn't show where an image's channels go, as [rows, cols, k] or [3, m, n] would; use "
       "a .npy file",
       join(extents, ", "));
}

/// The factor of a product such as `cols * 3` that could be a colour image's channels. One that the
/// `other` side has too, as in `[rows * 3, cols * 3]`, is a scale.
std::optional<std::string_view> colour_factor(std::string_view extent, std::string_view other) {
  std::vector<std::string_view> factors = split(extent, '*');
  if (factors.size() == 1) return std::nullopt;
  for (const std::string_view scale : split(other, '*')) {
    const auto same = std::ranges::find(factors, trim(scale), trim);
    if (same != factors.end()) factors.erase(same);
  }
  const auto found = std::find_if(factors.begin(), factors.end(), [](std::string_view factor) {
    return channels_numbered(factor).value_or(Channels{}).has_colour() || names_channels(factor);
  });
  return found != factors.end() ? std::optional(*found) : std::nullopt;
}

PictureForm form_of_two(std::span<const std::string> extents) {
  const auto of_rows = colour_factor(extents[0], extents[1]);
  const auto of_cols = colour_factor(extents[1], extents[0]);
  if (of_rows.has_value() == of_cols.has_value()) {
    return {Axis::none, Channels{}, false, are_transposed(extents[0], extents[1])};
  }
  const auto channels = channels_numbered(of_cols.value_or(of_rows.value_or("")));
  const bool may_be_padded = extents[of_cols ? 1 : 0].find_first_of("+-,") != std::string::npos;
  if (!channels || may_be_padded) refuse_extents(extents);
  return {of_cols ? Axis::last : Axis::first, channels, true};
}

/// `[rows * cols * 3]` has three channels, and `[rows * cols]` has one.
PictureForm flat_form(std::string_view extent) {
  const std::vector<std::string_view> factors = split(extent, '*');
  for (const std::string_view factor : factors) {
    const std::optional<Channels> channels = channels_numbered(factor);
    if (channels && factors.size() > 1) return {Axis::last, channels};
  }
  return factors.size() == 2 ? PictureForm{Axis::none, Channels{}} : PictureForm{Axis::last, {}};
}

PictureForm form_of_three(std::span<const std::string> extents) {
  const auto last = [&](std::optional<Channels> channels) {
    return PictureForm{Axis::last, channels, false, are_transposed(extents[0], extents[1])};
  };
  const auto first = [&](std::optional<Channels> channels) {
    return PictureForm{Axis::first, channels, false, are_transposed(extents[1], extents[2])};
  };
  if (const auto channels = channels_numbered(extents[2])) return last(channels);
  if (const auto channels = channels_numbered(extents[0])) return first(channels);
  if (names_rows(extents[0]) == names_rows(extents[1])) refuse_extents(extents);
  return names_rows(extents[0]) || names_cols(extents[0]) ? last({}) : first({});
}

}  // namespace

PictureForm picture_form(const Wanted& wanted) {
  const std::uint32_t lanes = wanted.type.size / lane_type(wanted.type).size;
  if (lanes > 4) {
    fail(Code::bad_argument, "{} can't be a pixel, which has 1 to 4 channels",
         to_string(wanted.type));
  }
  const bool has_sides = wanted.extents.size() == 2;
  if (lanes > 1) {
    return {Axis::last, Channels{static_cast<int>(lanes)}, false,
            has_sides && are_transposed(wanted.extents[0], wanted.extents[1])};
  }
  if (has_sides) return form_of_two(wanted.extents);
  if (wanted.rank == 2) return {Axis::none, Channels{}};
  if (wanted.extents.size() >= 3) return form_of_three(std::span(wanted.extents).last(3));
  return flat_form(wanted.extents.empty() ? std::string_view() : wanted.extents.front());
}

}  // namespace kerndock::tools
