#include "bind/view.hpp"

#include <algorithm>

#include "schema/layout.hpp"

namespace kerndock::bind {
namespace {

/// Counts in groups of `group` elements along the last of `rank` dimensions. Returns the new rank.
std::size_t regroup(View& view, std::size_t rank, std::int64_t group, const Parameter& parameter,
                    const Argument& argument, const Call& call) {
  const std::size_t last = rank - 1;
  if (view.extents[last] % group != 0) {
    call.refuse("{} has shape {}, but its last extent must be a multiple of {} to make {}",
                parameter.name, to_string(argument.layout->shape()), group,
                to_string(parameter.type));
  }
  if (view.strides[last] != 1 && argument.count != 0) refuse_gaps(parameter, argument, call);
  for (std::size_t axis = 0; axis < last; ++axis) {
    if (view.extents[axis] > 1 && view.strides[axis] % group != 0 && argument.count != 0) {
      refuse_gaps(parameter, argument, call);
    }
    view.strides[axis] /= group;
  }
  view.extents[last] /= group;
  return view.extents[last] == 1 && rank > parameter.dimensions.size() ? last : rank;
}

/// Merges the first two dimensions, if one stride can step through both.
bool fold_first_two(View& view) {
  if (view.extents[1] == 1) {
    view.strides[1] = view.strides[0];
  } else if (view.extents[0] > 1 && view.count != 0 &&
             view.strides[0] != view.extents[1] * view.strides[1]) {
    return false;
  }
  view.extents[1] *= view.extents[0];
  std::copy(view.extents.begin() + 1, view.extents.end(), view.extents.begin());
  std::copy(view.strides.begin() + 1, view.strides.end(), view.strides.begin());
  return true;
}

}  // namespace

void refuse_gaps(const Parameter& parameter, const Argument& argument, const Call& call) {
  call.refuse("{} is not contiguous: it has shape {} with strides {}, which {} doesn't allow",
              parameter.name, to_string(argument.layout->shape()),
              to_string(argument.layout->strides()), parameter.spelling);
}

View view_of(const Parameter& parameter, const Argument& argument, const Call& call) {
  const std::int64_t group = schema::group_size(argument.type, parameter.type);
  const std::size_t wanted = parameter.dimensions.size();
  std::size_t rank = argument.layout != nullptr ? argument.layout->shape().size() : 1;
  if (argument.count % group != 0) {
    call.refuse("{} has {} of {}, which is not a whole number of {}", parameter.name,
                counted(argument.count, "element"), to_string(argument.type),
                to_string(parameter.type));
  }
  View view;
  view.count = argument.count / group;
  view.flat = argument.contiguous && (rank <= 1 || wanted <= 1);
  if (view.flat) return view;
  if (!argument.contiguous && !parameter.is_strided()) refuse_gaps(parameter, argument, call);

  const Layout& layout = *argument.layout;
  std::copy(layout.shape().begin(), layout.shape().end(), view.extents.begin());
  std::copy(layout.strides().begin(), layout.strides().end(), view.strides.begin());
  if (group > 1) rank = regroup(view, rank, group, parameter, argument, call);
  if (rank < wanted) {
    call.refuse("{} has shape {}, but needs {} dimensions ({})", parameter.name,
                to_string(layout.shape()), wanted, parameter.spelling);
  }
  for (; rank > wanted; --rank) {
    if (!fold_first_two(view)) refuse_gaps(parameter, argument, call);
  }
  return view;
}

}  // namespace kerndock::bind
