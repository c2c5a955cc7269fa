#pragma once

// Where a parameter's schema has an image's channels.

#include <cstdint>
#include <optional>

#include "tools/arrays/picture.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::tools {

struct PictureForm {
  enum class Axis : std::uint8_t {
    none,   ///< `[rows, cols]`.
    last,   ///< `[rows, cols, 3]`, a vector's lanes, or a flat buffer.
    first,  ///< `[3, rows, cols]`.
  };

  Axis axis = Axis::none;
  /// Empty if it takes as many as there are.
  std::optional<Channels> channels;
  /// Whether that axis is one with its neighbour: `[rows, cols * 3]` or `[3 * rows, cols]`.
  bool is_folded = false;
  /// Whether the schema's names put the columns first, as `[width, height]` does.
  bool is_transposed = false;
};

/// Throws if the schema doesn't show it, since a guess could pass colour for a wider grey.
PictureForm picture_form(const Wanted& wanted);

}  // namespace kerndock::tools
