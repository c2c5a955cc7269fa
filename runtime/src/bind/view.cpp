#include "bind/view.hpp"

#include "bind/form.hpp"
#include "schema/layout.hpp"

namespace kerndock::bind {

View::View(const Parameter& buffer, const Argument& argument)
    : parameter(&buffer), is_given(argument.is_buffer()) {
  if (!is_given) return;
  flat = argument.contiguous && (Form::rank_of(argument) <= 1 || buffer.dimensions.size() <= 1);
  group = schema::group_size(argument.type, buffer.type);
}

void View::refuse_gaps(const Call& call) const {
  call.refuse("{} is not contiguous: it has shape {} with strides {}, which {} doesn't allow",
              parameter->name, to_string(layout->shape()), to_string(layout->strides()),
              parameter->spelling);
}

/// A kernel would sample across the seams; and more likely, the last dimension is the channels.
void View::check_may_fold(std::size_t rank, const Call& call) const {
  const std::string& type = parameter->type_name;
  const bool may_be_lanes =
      !type.empty() && group == 1 && (extents[rank - 1] == 2 || extents[rank - 1] == 4);
  if (extents[0] == 1 && !may_be_lanes) return;
  call.refuse("{} has shape {}, but is a texture of {} dimensions of {}{}", parameter->name,
              to_string(layout->shape()), parameter->dimensions.size(), to_string(parameter->type),
              may_be_lanes
                  ? text("; if a texel has {} lanes, name its type as {}", extents[rank - 1], type)
                  : "; pass one plane at a time");
}

void View::reshape(const Argument& argument, const Call& call) {
  if (group != 1) {
    if (count % group != 0) {
      call.refuse("{} has {} of {}, which is not a whole number of {}", parameter->name,
                  counted(count, "element"), to_string(argument.type), to_string(parameter->type));
    }
    count /= group;
  }
  if (flat) return;
  if (!argument.contiguous && !parameter->is_strided()) refuse_gaps(call);

  std::memcpy(extents.data(), layout->shape().begin(), sizeof extents);
  std::memcpy(strides.data(), layout->strides().begin(), sizeof strides);
  const std::size_t wanted = parameter->dimensions.size();
  std::size_t rank = layout->shape().size();
  if (group != 1) rank = regroup(rank, call);
  if (rank < wanted) {
    call.refuse("{} has shape {}, but needs {} dimensions ({})", parameter->name,
                to_string(layout->shape()), wanted, parameter->spelling);
  }
  for (; rank > wanted; --rank) {
    if (parameter->passing == schema::Passing::texture && wanted > 1) check_may_fold(rank, call);
    if (!fold_first_two(rank)) refuse_gaps(call);
  }
}

/// Counts in groups along the last of `rank` dimensions. Returns the new rank.
std::size_t View::regroup(std::size_t rank, const Call& call) {
  const std::size_t last = rank - 1;
  if (extents[last] % group != 0) {
    call.refuse("{} has shape {}, but its last extent must be a multiple of {} to make {}",
                parameter->name, to_string(layout->shape()), group, to_string(parameter->type));
  }
  if (strides[last] != 1 && count != 0) refuse_gaps(call);
  for (std::size_t axis = 0; axis < last; ++axis) {
    if (extents[axis] > 1 && strides[axis] % group != 0 && count != 0) refuse_gaps(call);
    strides[axis] /= group;
  }
  extents[last] /= group;
  return ends_in_lanes(layout->shape()) ? last : rank;
}

/// Merges the first two of `rank` dimensions, if one stride can step through both.
bool View::fold_first_two(std::size_t rank) {
  if (extents[1] == 1) {
    strides[1] = strides[0];
  } else if (extents[0] > 1 && count != 0 && strides[0] != extents[1] * strides[1]) {
    return false;
  }
  extents[1] *= extents[0];
  for (std::size_t axis = 1; axis < rank; ++axis) {
    extents[axis - 1] = extents[axis];
    strides[axis - 1] = strides[axis];
  }
  return true;
}

}  // namespace kerndock::bind
