#pragma once

// A buffer argument as its parameter sees it: counted in the parameter's elements, with extra
// leading dimensions folded into one.

#include <array>
#include <cstddef>
#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

struct View {
  /// `argument` fits the parameter's type, or is absent.
  View(const Parameter& buffer, const Argument& argument);

  /// Looks at an argument of the same form. Refuses the call if it can't be seen that way.
  void look_at(const Argument& argument, const Call& call) {
    layout = argument.layout;
    count = argument.count;
    if (!flat || group != 1) reshape(argument, call);
  }

  /// Whether an argument of that shape has a dimension to spare for the lanes of one element.
  [[nodiscard]] bool may_end_in_lanes(const Shape& shape) const {
    return group != 1 && shape.size() > parameter->dimensions.size();
  }
  /// Whether its last holds just those.
  [[nodiscard]] bool ends_in_lanes(const Shape& shape) const {
    return may_end_in_lanes(shape) && shape[shape.size() - 1] == group;
  }

  [[noreturn]] void refuse_gaps(const Call& call) const;

  const Parameter* parameter;
  /// Whether the schema gives it the extents and strides of the view before.
  bool is_like_last = false;
  bool is_given;  ///< If not, it is scratch or was left out, and nothing below is set.
  /// Contiguous memory with no shape that matters, for the schema's extents to divide up.
  bool flat = true;
  std::uint32_t group = 1;  ///< How many of the argument's elements make one of the parameter's.
  std::int64_t count = 0;
  const Layout* layout = nullptr;  ///< The caller's, for messages while its call is being bound.
  /// If it isn't flat, one of each for each of the parameter's dimensions.
  std::array<std::int64_t, max_rank> extents{};
  std::array<std::int64_t, max_rank> strides{};

 private:
  void check_may_fold(std::size_t rank, const Call& call) const;
  void reshape(const Argument& argument, const Call& call);
  std::size_t regroup(std::size_t rank, const Call& call);
  [[nodiscard]] bool fold_first_two(std::size_t rank);
};

}  // namespace kerndock::bind
