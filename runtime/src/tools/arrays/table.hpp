#pragma once

// Numbers in rows and columns of text. Where they could be read in two ways, it is an error.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/arrays/array.hpp"

namespace kerndock::tools {

/// What an array is read for.
struct Wanted {
  Type type;
  /// How many dimensions the schema gives it.
  std::size_t rank = 1;
  /// Is told of what was read, but may be a mistake. It may be empty.
  std::function<void(const std::string&)> warn{};
  /// As the schema spells them, where that is known.
  std::vector<std::string> extents{};
};

/// `source` is from `decode_text`. One row or one column is flat, unless two dimensions are wanted.
/// Throws `row N: ...` at the first thing that is wrong.
Array parse_table(std::string_view source, const Wanted& wanted);

/// The last dimension makes the columns, unless it is the only one.
std::string to_csv(const Array& array);

}  // namespace kerndock::tools
