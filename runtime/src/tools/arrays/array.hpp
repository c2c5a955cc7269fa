#pragma once

// Arrays of any type in the host's memory, and reading them from a command line's words.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kerndock/argument.hpp"
#include "schema/number.hpp"
#include "schema/type.hpp"

namespace kerndock::tools {

/// Contiguous values in the host's memory, of a type known at run time. `type` has one lane: a
/// vector is its lanes in a row, and a struct is its bytes.
struct Array {
  Type type;
  Layout layout;
  std::string bytes;

  static Array zeros(Type type, const Shape& shape);

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(layout.count()); }
  [[nodiscard]] schema::Number at(std::size_t index) const {
    return schema::load_number(type.element, &bytes[index * type.size]);
  }
  /// Adds a value to the bytes alone. Throws if `word` is not a number, or doesn't fit.
  void append(std::string_view word);
  /// It refers to this array, which a kernel may write through it.
  [[nodiscard]] Argument argument() { return Argument::host(type, bytes.data(), layout, true); }
};

/// The type that an `Array` has for elements of `type`.
using schema::lane_type;

/// `array` with elements of another one-lane type. Throws if a value doesn't fit.
Array convert(Array array, Type type);

/// Arrays of one type and shape, along a dimension that is added at the end.
Array interleave(std::span<const Array> arrays);

/// Reads `2`, `-0.5e3`, `0x10`, `nan`, `true` or `1+2j`, in a way that no locale changes.
std::optional<schema::Number> parse_number(std::string_view word);

/// Reads `1,2,3`, or rows such as `1,2;3,4`. Throws if a value is malformed or doesn't fit.
Array parse_values(std::string_view list, Type type);

/// Reads `2,3` or `2x3`.
Shape parse_shape(std::string_view list);

}  // namespace kerndock::tools
