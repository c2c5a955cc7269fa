#include "tools/arrays/picture_form.hpp"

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
  if (const auto channels = channels_numbered(extents[2])) return {Axis::last, channels};
  if (const auto channels = channels_numbered(extents[0])) return {Axis::first, channels};
  if (names_rows(extents[0]) != names_rows(extents[1])) {
    return {names_rows(extents[0]) ? Axis::last : Axis::first, {}};
  }
  fail(Code::bad_argument,
       "[{}] doesn't show where an image's channels go, as [rows, cols, k] or [3, m, n] would; use "
       "a .npy file",
       join(extents, ", "));
}

}  // namespace

PictureForm picture_form(const Wanted& wanted) {
  const std::uint32_t lanes = wanted.type.size / lane_type(wanted.type).size;
  if (lanes > 4) {
    fail(Code::bad_argument, "{} can't be a pixel, which has 1 to 4 channels",
         to_string(wanted.type));
  }
  if (lanes > 1) return {Axis::last, Channels{static_cast<int>(lanes)}};
  if (wanted.rank == 2) return {Axis::none, Channels{}};
  if (wanted.extents.size() >= 3) return form_of_three(std::span(wanted.extents).last(3));
  return flat_form(wanted.extents.empty() ? std::string_view() : wanted.extents.front());
}

}  // namespace kerndock::tools
