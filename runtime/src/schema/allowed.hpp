#pragma once

// The values that a manifest's `args` allow a scalar.

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/type.hpp"

namespace kerndock::schema {

/// Each bound has been rounded to the scalar's type, as the values that it is compared with are.
struct Allowed {
  /// A `long double` holds every element exactly.
  using Exact = long double;

  Exact min = -std::numeric_limits<Exact>::infinity();
  Exact max = std::numeric_limits<Exact>::infinity();
  std::vector<Exact> choices;  ///< With none, any value between those will do.
  std::string wording;         ///< `from 0 to 8`, to follow "must be".

  /// The real `element` at `source`.
  static Exact load(Element element, const void* source);

  /// Why the scalar `name` can't have the value at `source`; or nothing, if each of its lanes can.
  [[nodiscard]] std::string objection(std::string_view name, Type type, const void* source) const;
};

}  // namespace kerndock::schema
