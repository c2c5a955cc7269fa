#include "bind/op_shapes.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "bind/op.hpp"

namespace kerndock::bind {
namespace {

class Retracer {
 public:
  Retracer(const Binding& binding, std::span<const Argument> arguments, const Dim3& block)
      : binding_(binding),
        call_(binding.call()),
        signature_(*call_.signature),
        arguments_(arguments),
        block_(block) {}

  OpShapes run() && {
    for (const Parameter& output : signature_.parameters) {
      if (output.role != Role::out || call_.bound[output.index].kind != Kind::absent) continue;
      std::vector<Term> shape = leading_terms(output);
      for (const Dimension& dimension : std::span(output.dimensions).subspan(1)) {
        shape.push_back(term_of(dimension.extent));
      }
      shapes_.outputs.push_back({output.name, output.type, std::move(shape)});
    }
    return std::move(shapes_);
  }

 private:
  using Term = std::size_t;

  Term add(OpShapes::Term term) {
    shapes_.terms.push_back(std::move(term));
    return shapes_.terms.size() - 1;
  }
  Term constant(std::int64_t value) { return add({"constant", value}); }
  Term apply(std::string_view operation, Term a, Term b, Term c = 0) {
    return add({operation, 0, {}, {a, b, c}});
  }
  void depend_on(Term a, std::int64_t b) {
    shapes_.conditions.push_back(apply("==", a, constant(b)));
  }

  // What the caller's arrays show.

  [[nodiscard]] const Shape& shape_of(const Binding::Buffer& input) const {
    return arguments_[input.place].layout->shape();
  }

  Term extent(const Binding::Buffer& input, std::size_t axis) {
    const std::string& name = signature_.parameters[input.parameter].name;
    return add({"extent", static_cast<std::int64_t>(axis), name});
  }

  /// Of its dimensions from `first` up to `end`, in the parameter's elements.
  Term product(const Binding::Buffer& input, std::size_t first, std::size_t end) {
    Term all = constant(1);
    for (std::size_t axis = first; axis < end; ++axis) all = apply("*", all, extent(input, axis));
    const std::uint32_t group = binding_.view_of(input).group;
    return end == shape_of(input).size() && group != 1 ? apply("/", all, constant(group)) : all;
  }

  /// As its view says, with the condition that this depends on.
  bool ends_in_lanes(const Binding::Buffer& input) {
    const View& view = binding_.view_of(input);
    const Shape& shape = shape_of(input);
    if (view.may_end_in_lanes(shape)) depend_on(extent(input, shape.size() - 1), view.group);
    return view.ends_in_lanes(shape);
  }

  std::vector<Term> leading_terms(const Parameter& output) {
    const Term outermost = term_of(output.dimensions.front().extent);
    for (const Binding::Buffer& input : binding_.buffers()) {
      const Parameter& parameter = signature_.parameters[input.parameter];
      if (!may_lead(parameter, output, call_)) continue;
      ends_in_lanes(input);
      if (shape_of(input).size() < parameter.dimensions.size()) depend_on(outermost, 1);
    }
    const std::optional<Lead> lead = lead_of(output, binding_, arguments_);
    if (!lead) return {outermost};
    std::vector<Term> terms;
    for (std::size_t axis = 0; axis < lead->rank; ++axis) {
      terms.push_back(extent(*lead->input, axis));
    }
    return terms;
  }

  // What was inferred from them.

  Term inferred(Slot slot) {
    const Parameter& buffer = signature_.parameters[call_.origins[slot] - origin::inferred];
    const auto is_slot = [&](const Dimension& some) { return some.extent.lone_name() == slot; };
    const auto is_stride = [&](const Dimension& some) {
      return some.stride && some.stride->lone_name() == slot;
    };
    const auto axis_where = [&](const auto& holds) -> std::size_t {
      return std::ranges::find_if(buffer.dimensions, holds) - buffer.dimensions.begin();
    };
    const std::size_t axis = axis_where(is_slot);
    if (axis == buffer.dimensions.size()) return dense_stride(buffer, axis_where(is_stride));

    const Binding::Buffer& input =
        *std::ranges::find(binding_.buffers(), buffer.index, &Binding::Buffer::parameter);
    if (binding_.view_of(input).flat) return from_count(input, axis, slot);
    const std::size_t rank = shape_of(input).size() - (ends_in_lanes(input) ? 1 : 0);
    const std::size_t end = rank - buffer.dimensions.size() + axis + 1;
    return product(input, axis == 0 ? 0 : end - 1, end);
  }

  Term dense_stride(const Parameter& buffer, std::size_t axis) {
    if (axis + 1 == buffer.dimensions.size()) return constant(1);
    const Dimension& inner = buffer.dimensions[axis + 1];
    return apply("*", term_of(inner.extent),
                 inner.stride ? term_of(*inner.stride) : dense_stride(buffer, axis + 1));
  }

  Term from_count(const Binding::Buffer& input, std::size_t axis, Slot slot) {
    const View& view = binding_.view_of(input);
    const std::vector<Dimension>& dimensions = view.parameter->dimensions;
    Term count = product(input, 0, shape_of(input).size());
    // Several extents of an empty buffer may have been taken for 0, each for want of the others.
    if (view.count == 0 && dimensions.size() > 1) {
      depend_on(count, 0);
      return constant(call_.values[slot]);
    }
    const std::optional<Expression>& stride = dimensions.front().stride;
    if (axis == 0 && stride &&
        (stride->lone_name() == slot::none ||
         call_.origins[stride->lone_name()] != origin::inferred + input.parameter)) {
      return apply("ceil_div", count, term_of(*stride));
    }
    for (const Dimension& other : dimensions) {
      if (&other != &dimensions[axis]) count = apply("/", count, term_of(other.extent));
    }
    return count;
  }

  // What the schema works out. With no `variant`, that is in the one which the call would choose.

  Term term_of(const Expression& expression, const Variant* variant = nullptr) {
    return expression.rewrite({std::bind_front(&Retracer::constant, this),
                               [&](Slot slot) { return term_of(slot, variant); },
                               std::bind_front(&Retracer::apply, this)});
  }

  Term term_of(Slot slot, const Variant* variant) {
    const auto known = known_.find({slot, variant});
    if (known != known_.end()) return known->second;
    const Term made = make_term(slot, variant);
    return known_[{slot, variant}] = made;
  }

  Term make_term(Slot slot, const Variant* variant) {
    if (slot <= slot::sms) shapes_.may_change = true;
    if (slot < slot::sms) {
      return variant != nullptr ? geometry(slot, *variant) : in_any(slot, signature_.variants);
    }
    if (call_.origins[slot] >= origin::inferred) return inferred(slot);
    const Parameter* owner = signature_.owner_of(slot);
    if (owner != nullptr && owner->role == Role::computed) {
      shapes_.may_change = true;
      return term_of(owner->formula, variant);
    }
    const std::string_view name = signature_.scope.name(slot);
    if (std::ranges::count(arguments_, name, &Argument::name) == 0) {
      return constant(call_.values[slot]);
    }
    return add({"scalar", 0, std::string(name)});
  }

  Term in_any(Slot slot, std::span<const Variant> variants) {
    Term chosen = term_of(slot, &variants.back());
    for (auto variant = variants.rbegin() + 1; variant < variants.rend(); ++variant) {
      Term own = term_of(slot, &*variant);
      for (auto clause = variant->clauses.rbegin(); clause != variant->clauses.rend(); ++clause) {
        if (clause->kind != Clause::Kind::when) continue;
        own = apply("?", term_of(clause->expression, &*variant), own, chosen);
      }
      chosen = own;
    }
    return chosen;
  }

  Term geometry(Slot slot, const Variant& variant) {
    if (slot < slot::grid && block_.axes != 0 && (!variant.declares_block || variant.tunable)) {
      return constant(std::array{block_.x, block_.y, block_.z}.at(slot));
    }
    const auto clause = std::ranges::find(variant.clauses, slot, &Clause::target);
    if (clause == variant.clauses.end()) return constant(variant.initial.at(slot));
    const Term value = term_of(clause->expression, &variant);
    if (clause->kind != Clause::Kind::cover) return value;
    const int axis = slot - slot::grid;
    const Term cluster = term_of(slot::cluster + axis, &variant);
    const Term blocks = apply("ceil_div", value, term_of(slot::block + axis, &variant));
    return apply("*", apply("ceil_div", blocks, cluster), cluster);
  }

  const Binding& binding_;
  const Call& call_;
  const Signature& signature_;
  std::span<const Argument> arguments_;
  Dim3 block_;
  OpShapes shapes_;
  std::map<std::pair<Slot, const Variant*>, Term> known_;
};

}  // namespace

OpShapes retrace_shapes(const Binding& binding, std::span<const Argument> arguments,
                        const Dim3& block) {
  return Retracer(binding, arguments, block).run();
}

}  // namespace kerndock::bind
