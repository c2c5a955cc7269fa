#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

/// A buffer argument as its parameter sees it: counted in the parameter's elements, with extra
/// leading dimensions folded into one.
struct View {
  /// Contiguous memory with no shape that matters, for the schema's extents to divide up.
  bool flat = true;
  std::int64_t count = 0;
  /// If it isn't flat, one of each for each of the parameter's dimensions.
  std::array<std::int64_t, max_rank> extents{};
  std::array<std::int64_t, max_rank> strides{};
};

/// Refuses the call if the argument can't be seen that way.
View view_of(const Parameter& parameter, const Argument& argument, const Call& call);

[[noreturn]] void refuse_gaps(const Parameter& parameter, const Argument& argument,
                              const Call& call);

}  // namespace kerndock::bind
