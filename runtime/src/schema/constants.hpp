#pragma once

// A kernel's `constants`: integers that are fixed when it is compiled, and that tuning chooses.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kerndock/tuning.hpp"

namespace kerndock::schema {

struct Constant {
  std::string name;
  std::vector<std::int64_t> values;  ///< The first is the default.
  bool is_in_entry = false;
};

/// A constant as a compiler is given it.
struct Macro {
  std::string name;
  std::int64_t value = 0;
  /// Then the source may have a template parameter of that name, and no use for a macro.
  bool is_in_entry = false;

  friend bool operator==(const Macro&, const Macro&) = default;
};

/// A configuration of one of a kernel's functions.
struct Choice {
  std::string function;  ///< A variant's `symbol`.
  Configuration configuration;

  friend bool operator==(const Choice&, const Choice&) = default;
};

NamedIntegers defaults_of(std::span<const Constant> constants);

/// `TILE = 16, UNROLL = 2`.
std::string spell(const NamedIntegers& values);

}  // namespace kerndock::schema
