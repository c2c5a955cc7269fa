#include "bind/op.hpp"

#include <algorithm>

#include "bind/left_out.hpp"
#include "schema/layout.hpp"

namespace kerndock::bind {
namespace {

/// How many of an argument's dimensions stand for its parameter's outermost.
std::optional<std::size_t> leading_rank(const Shape& shape, const View& view) {
  const std::size_t wanted = view.parameter->dimensions.size();
  const bool ends_in_lanes = view.ends_in_lanes(shape);
  if (view.group != 1 && !ends_in_lanes && wanted == 1) return std::nullopt;
  const std::size_t rank = shape.size() - (ends_in_lanes ? 1 : 0);
  if (rank + 1 < wanted) return std::nullopt;
  return rank + 1 - wanted;
}

/// Whether `input` has as an inner extent the one that `folded` has outermost.
bool has_inside(const Parameter& input, const Parameter& folded) {
  const Slot slot = folded.dimensions.front().extent.lone_name();
  const auto is_it = [&](const Dimension& some) { return some.extent.lone_name() == slot; };
  return slot != slot::none && input.dimensions.size() > 1 &&
         std::any_of(input.dimensions.begin() + 1, input.dimensions.end(), is_it);
}

/// A framework's users would take such folds for broadcasting, or for a batch: [2, 3] beside [3,
/// 2], or a stack of matrices for the right side of a product.
void check_fold(const Binding::Buffer& folded, const Binding& binding,
                std::span<const Argument> arguments) {
  const Parameter& parameter = *binding.view_of(folded).parameter;
  const Layout* layout = arguments[folded.place].layout;
  if (layout == nullptr || parameter.dimensions.empty()) return;
  const Shape& shape = layout->shape();
  const std::size_t rank = leading_rank(shape, binding.view_of(folded)).value_or(0);
  if (rank < 2) return;
  const std::span leading(shape.begin(), rank);
  for (const Binding::Buffer& other : binding.buffers()) {
    const View& view = binding.view_of(other);
    const Layout* theirs = arguments[other.place].layout;
    if (theirs == nullptr || &other == &folded) continue;
    const bool differs = may_lead(*view.parameter, parameter, binding.call()) &&
                         leading_rank(theirs->shape(), view) == rank &&
                         !std::equal(leading.begin(), leading.end(), theirs->shape().begin());
    const bool is_stack = has_inside(*view.parameter, parameter) &&
                          std::ranges::count(leading, 1) + 1 < std::ssize(leading);
    if (!differs && !is_stack) continue;
    binding.call().refuse("{} has shape {}, whose leading dimensions don't match {}, of shape {}",
                          parameter.name, to_string(shape), view.parameter->name,
                          to_string(theirs->shape()));
  }
}

/// A dispatch takes them all for 0, though it would refuse a buffer that had elements.
void check_extents_are_no_guess(const View& view, const Call& call) {
  const Parameter& buffer = *view.parameter;
  const auto is_from_it = [&](const Dimension& dimension) {
    const Slot slot = dimension.extent.lone_name();
    return slot != slot::none && call.origins[slot] == origin::inferred + buffer.index;
  };
  if (view.flat && view.count == 0 && std::ranges::count_if(buffer.dimensions, is_from_it) > 1) {
    call.refuse("{} is flat and empty, so its extents can't be inferred; shape it", buffer.name);
  }
}

Shape with_lead(const Shape& leading, std::size_t rank, const Shape& own) {
  boost::container::small_vector<std::int64_t, 2 * max_rank> sizes(leading.begin(),
                                                                   leading.begin() + rank);
  sizes.insert(sizes.end(), own.begin() + 1, own.end());
  return Shape(std::span<const std::int64_t>(sizes.data(), sizes.size()));
}

}  // namespace

std::optional<Lead> lead_of(const Parameter& output, const Binding& binding,
                            std::span<const Argument> arguments) {
  const Call& call = binding.call();
  for (const Binding::Buffer& input : binding.buffers()) {
    const View& view = binding.view_of(input);
    const Layout* layout = arguments[input.place].layout;
    if (layout == nullptr || !may_lead(*view.parameter, output, call)) continue;
    const Shape& shape = layout->shape();
    const std::size_t rank = leading_rank(shape, view).value_or(1);
    if (rank == 0 && output.dimensions.size() > 2) continue;  // It wouldn't bind.
    // A flat buffer leads only if it is one row.
    const bool is_too_flat = shape.size() < view.parameter->dimensions.size() &&
                             call.evaluate(output.dimensions.front().extent) != 1;
    if (rank != 1 && !is_too_flat) return Lead{&input, rank};
  }
  return std::nullopt;
}

void check_is_launched_by_schema(const KernelSchema& kernel) {
  for (const Variant& variant : kernel.signatures.front().variants) {
    if (variant.declares_grid) continue;
    fail(Code::bad_launch, "{}: an op is given no grid, so its schema needs `threads` or `grid`",
         kernel.full_name);
  }
}

std::vector<CallPlan::Output> outputs_of_op(const Binding& binding,
                                            std::span<const Argument> arguments) {
  const Call& call = binding.call();
  for (const Binding::Buffer& input : binding.buffers()) {
    check_extents_are_no_guess(binding.view_of(input), call);
    check_fold(input, binding, arguments);
  }
  std::vector<CallPlan::Output> outputs = outputs_left_out(arguments, call);
  for (CallPlan::Output& output : outputs) {
    const Parameter& buffer = *call.signature->find(arguments[output.argument].name);
    if (buffer.is_strided() && !call.extents_of(buffer).contiguous) {
      const Layout layout = call.layout_of(buffer);
      call.refuse("{} would have shape {} with strides {}, but an op's outputs are contiguous",
                  buffer.name, to_string(layout.shape()), to_string(layout.strides()));
    }
    if (const std::optional<Lead> lead = lead_of(buffer, binding, arguments)) {
      output.shape =
          with_lead(arguments[lead->input->place].layout->shape(), lead->rank, output.shape);
    }
  }
  return outputs;
}

}  // namespace kerndock::bind
