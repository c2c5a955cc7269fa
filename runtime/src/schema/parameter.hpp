#pragma once

// One of a kernel's parameters, and the grammar that a manifest spells it in.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/parameter_info.hpp"
#include "schema/expression.hpp"
#include "schema/number.hpp"
#include "schema/type.hpp"

namespace kerndock::schema {

/// One dimension of a buffer: `cols`, or `rows : pitch`.
struct Dimension {
  Expression extent;
  std::optional<Expression> stride;
};

/// One of a kernel's parameters. What binding reads most comes first, within one cache line.
struct alignas(64) Parameter {
  Type type;
  Role role = Role::scalar;
  bool zeroed = false;
  bool optional = false;
  bool inferable = false;   ///< A scalar that the buffers' shapes can supply.
  bool in_formula = false;  ///< A scalar that some expression reads.
  std::uint32_t alignment = 1;
  /// For an integer scalar, where its value goes.
  Slot slot = slot::none;
  /// For any scalar, the word where its value starts. An integer's is its slot.
  std::uint32_t word = 0;
  /// Its place among all the parameters.
  std::uint16_t index = 0;
  Range range;

  std::vector<Dimension> dimensions;  ///< None for `[*]`.
  Expression formula;                 ///< For a computed scalar.
  std::string name;
  std::string type_name;  ///< The name in `types` that it depends on, if any.
  std::string spelling;   ///< As the manifest has it.
  int line = 0;

  [[nodiscard]] bool is_buffer() const { return role >= Role::in; }
  [[nodiscard]] bool is_written() const { return role >= Role::out; }
  /// Whether callers may pass it.
  [[nodiscard]] bool is_passed() const { return role != Role::computed && role != Role::scratch; }
  [[nodiscard]] bool is_strided() const {
    for (const Dimension& dimension : dimensions) {
      if (dimension.stride) return true;
    }
    return false;
  }
};

/// A parameter whose expressions are still text, since they may use names that come after it.
struct ParameterSyntax {
  struct Dimension {
    std::string_view extent;
    std::string_view stride;  ///< Empty if there is none.
  };

  Parameter parameter;
  std::vector<Dimension> dimensions;
  std::string_view formula;
};

/// Reads `in f32 x[rows : pitch, cols]` and the like. The result refers to `spelling`.
ParameterSyntax parse_parameter(std::string_view spelling, const TypeBindings& types);

}  // namespace kerndock::schema

namespace kerndock {

/// `in`, `out`, `scalar` and so on.
std::string_view to_string(Role role);

}  // namespace kerndock
