#pragma once

// A kernel's `check` table: what `kerndock check` can't tell from the schema.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kerndock/launch.hpp"
#include "schema/expression.hpp"

namespace kerndock::schema {

struct CheckHints {
  /// One end of a range, which includes it.
  struct End {
    double number = 0;
    std::optional<Expression> expression;  ///< If there is one, it replaces the number.

    [[nodiscard]] double value(const std::int64_t* slots) const {
      return expression ? static_cast<double>(expression->evaluate(slots)) : number;
    }
  };

  /// Each list is of `NAME=VALUE` words, as `kerndock run` takes them.
  struct Example {
    std::vector<std::string> call;
    std::vector<std::string> expect;
    std::vector<std::string> globals;
    Launch launch;
    int line = 0;
  };

  using Names = std::set<std::string, std::less<>>;

  std::map<std::string, std::vector<std::int64_t>, std::less<>> sizes;
  std::map<std::string, std::array<End, 2>, std::less<>> ranges;
  Names sorted;
  Names distinct;
  Names any_order;
  Names ignore;
  std::optional<double> tolerance;
  std::string skip;
  std::vector<Example> examples;
};

}  // namespace kerndock::schema
