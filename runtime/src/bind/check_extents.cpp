#include <vector>

#include "bind/bind_extents.hpp"
#include "bind/view.hpp"
#include "schema/layout.hpp"

namespace kerndock::bind {
namespace {

bool was_inferred(const Expression& expression, const Call& call) {
  const Slot slot = expression.lone_name();
  return slot >= slot::first_name && slot != slot::none && call.origins[slot] >= origin::inferred;
}

[[noreturn]] void refuse_count(const Parameter& buffer, std::int64_t count, const Layout& layout,
                               const Call& call) {
  std::vector<std::string> values;
  for (const Dimension& dimension : buffer.dimensions) {
    values.push_back(call.explain(dimension.extent));
    if (dimension.stride) values.push_back(call.explain(*dimension.stride));
  }
  const std::string has = counted(count, "element");
  if (values.size() == 1) call.refuse("{} has {}, but {}", buffer.name, has, values.front());
  call.refuse("{} has {}, but needs {}: {}", buffer.name, has, layout.reach(),
              list_of(values, "and"));
}

void check_flat(const Parameter& buffer, const View& view, const Layout& layout, const Call& call) {
  if (view.count < layout.reach()) refuse_count(buffer, view.count, layout, call);
  if (view.count <= layout.shape()[0] * layout.strides()[0]) return;
  if (view.count > layout.reach() && was_inferred(buffer.dimensions.front().extent, call)) {
    refuse_count(buffer, view.count, layout, call);
  }
  // A stride that nothing showed was taken to leave no gaps. Spare elements make that a guess.
  for (std::size_t axis = 0; axis + 1 < buffer.dimensions.size(); ++axis) {
    const std::optional<Expression>& stride = buffer.dimensions[axis].stride;
    if (stride && was_inferred(*stride, call) &&
        call.origins[stride->lone_name()] == origin::inferred + buffer.index) {
      call.refuse("{} can't be inferred from {}, which is flat and has {} for {}; give it by name",
                  stride->source(), buffer.name, counted(view.count, "element"),
                  to_string(layout.shape()));
    }
  }
}

void check_shaped(const Parameter& buffer, const View& view, const Layout& layout,
                  const Call& call) {
  const Argument& argument = *call.bound[buffer.index].argument;
  for (std::size_t axis = 0; axis < buffer.dimensions.size(); ++axis) {
    const Expression& extent = buffer.dimensions[axis].extent;
    const bool may_be_longer = axis == 0 && !was_inferred(extent, call);
    if (view.extents[axis] < layout.shape()[axis] ||
        (view.extents[axis] > layout.shape()[axis] && !may_be_longer)) {
      call.refuse("{} has shape {}, but {}", buffer.name, to_string(argument.layout->shape()),
                  call.explain(extent));
    }
  }
  for (std::size_t axis = 0; axis < buffer.dimensions.size() && layout.count() != 0; ++axis) {
    if (layout.shape()[axis] == 1 || view.strides[axis] == layout.strides()[axis]) continue;
    const std::optional<Expression>& stride = buffer.dimensions[axis].stride;
    if (!stride) refuse_gaps(buffer, argument, call);
    call.refuse("{} has strides {}, but {}", buffer.name, to_string(argument.layout->strides()),
                call.explain(*stride));
  }
}

/// Refuses strides under which two elements of a written buffer could share an address.
void check_elements_are_distinct(const Parameter& buffer, const Layout& layout, const Call& call) {
  const Shape& shape = layout.shape();
  const Shape& strides = layout.strides();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t finer_reach = 1;
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != axis && strides[other] <= strides[axis]) {
        finer_reach += (shape[other] - 1) * strides[other];
      }
    }
    if (shape[axis] > 1 && strides[axis] < finer_reach) {
      call.refuse("{} is written, but overlaps itself: it has shape {} with strides {}",
                  buffer.name, to_string(shape), to_string(strides));
    }
  }
}

/// Returns how many elements the kernel may reach.
std::int64_t check_buffer(const Parameter& buffer, const Argument& argument, const Call& call) {
  if (argument.kind == Argument::Kind::null) return 0;
  if (buffer.dimensions.empty()) return view_of(buffer, argument, call).count;

  const Layout layout = call.layout_of(buffer);
  if (argument.kind != Argument::Kind::absent) {
    const View view = view_of(buffer, argument, call);
    (view.flat ? check_flat : check_shaped)(buffer, view, layout, call);
  }
  if (buffer.is_written() && !layout.contiguous()) {
    check_elements_are_distinct(buffer, layout, call);
  }
  return layout.reach();
}

}  // namespace

void check_extents(Call& call) {
  for (const Parameter& parameter : call.signature->parameters) {
    Bound& bound = call.bound[parameter.index];
    if (!parameter.is_buffer() || bound.bytes != unsettled) continue;
    bound.bytes = check_buffer(parameter, *bound.argument, call) * parameter.type.size;
  }
}

}  // namespace kerndock::bind
