#pragma once

// One of the calls that a kernel with `steps` is made of.

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "schema/expression.hpp"

namespace kerndock::schema {

/// How deeply kernels with steps may call each other.
inline constexpr int max_step_depth = 16;
/// How many calls one of them may come to, with all of that written out.
inline constexpr std::size_t max_step_calls = 1024;

struct Step {
  /// One of the calling kernel's parameters.
  struct Passed {
    std::uint16_t index = 0;
  };

  /// A word that the caller doesn't know, which must be one of the called parameter's choices.
  struct Choice {
    std::string name;
  };
  /// A number, or a vector's.
  using Lanes = std::vector<double>;

  struct Operand {
    std::string name;  ///< Empty when it is passed by position.
    std::variant<Passed, Expression, Lanes, Choice, std::nullptr_t, Type> value;
  };

  std::string callee;  ///< `blur` or `image.blur`.
  std::vector<Operand> operands;
  std::string spelling;
  int line = 0;
};

}  // namespace kerndock::schema
