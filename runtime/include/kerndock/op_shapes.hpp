#pragma once

// The shapes of an op's outputs as formulas, for a framework that traces with symbolic sizes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/type.hpp"

namespace kerndock {

/// From `Stream::op_shapes`. It holds for every call whose arguments have the same kinds, types and
/// ranks, and for which the `conditions` come out the same.
struct OpShapes {
  /// An integer. Others refer to it by its place among `terms`.
  struct Term {
    /// `constant`, which is `value`; `scalar`, the argument `name`; `extent`, that argument's along
    /// the axis `value`; or else an operator or a function of a manifest's expressions, which takes
    /// two `operands`, or three for `?`. Those that `?` doesn't choose may be undefined.
    std::string_view kind;
    std::int64_t value = 0;
    std::string name{};
    std::array<std::size_t, 3> operands{};
  };

  struct Output {
    std::string name;
    Type type;
    std::vector<std::size_t> shape;
  };

  std::vector<Term> terms;
  std::vector<Output> outputs;  ///< In the schema's order.
  /// Comparisons that decided how many dimensions the outputs have.
  std::vector<std::size_t> conditions;
  /// Whether they use the geometry or a computed scalar, which another device or a reload may
  /// change.
  bool may_change = false;
};

}  // namespace kerndock
