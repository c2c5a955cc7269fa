#pragma once

// Converting a call's scalars to their parameters' types, by value. The usual cases are inline.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

#include "bind/call.hpp"

namespace kerndock::bind {

/// What a scalar is converted to: a parameter, or an extent that is none.
struct ScalarTarget {
  Type type;
  schema::Range range;      ///< For an integer.
  bool in_formula = false;  ///< Some expression reads it.
  std::string_view name;
};

/// The general cases of the two below. They refuse what doesn't fit.
std::int64_t convert_integer(const ScalarTarget& target, const Argument& argument,
                             const Call& call);
void convert_scalar(const ScalarTarget& target, const Argument& argument, void* result,
                    const Call& call);

/// Refuses the value that the call has for `scalar`, unless its `args` allow that. It has some.
void check_is_allowed(const Parameter& scalar, const Call& call);

template <class T>
T load(const Argument& scalar) {
  T value;
  std::memcpy(&value, scalar.data, sizeof value);
  return value;
}

template <class T>
bool is_scalar_of(const Argument& argument) {
  return argument.kind == Kind::scalar &&
         std::memcmp(&argument.type, &type_of<T>, sizeof(Type)) == 0;
}

/// The value of an integer as its slot holds it. A u64 keeps its bits.
inline std::int64_t read_integer(const ScalarTarget& target, const Argument& argument,
                                 const Call& call) {
  std::int64_t value = -1;
  if (is_scalar_of<std::int32_t>(argument)) {
    value = load<std::int32_t>(argument);
  } else if (is_scalar_of<std::int64_t>(argument) || is_scalar_of<std::uint64_t>(argument)) {
    value = load<std::int64_t>(argument);
  }
  return value >= 0 && value <= target.range.max ? value : convert_integer(target, argument, call);
}

/// To a float, with no overflow, and no subnormal that the host might flush to zero.
inline bool narrows_in_any_mode(double value) {
  using Limits = std::numeric_limits<float>;
  return std::abs(value) <= Limits::max() && (std::abs(value) >= Limits::min() || value == 0);
}

/// Puts the bytes of any other scalar at `result`.
inline void read_scalar(const ScalarTarget& target, const Argument& argument, void* result,
                        const Call& call) {
  if (target.type == type_of<float>) [[likely]] {
    if (is_scalar_of<float>(argument)) {
      std::memcpy(result, argument.data, sizeof(float));
      return;
    }
    if (is_scalar_of<double>(argument) && narrows_in_any_mode(load<double>(argument))) {
      const auto narrow = static_cast<float>(load<double>(argument));
      std::memcpy(result, &narrow, sizeof narrow);
      return;
    }
  }
  convert_scalar(target, argument, result, call);
}

}  // namespace kerndock::bind
