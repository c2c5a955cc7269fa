// Inferring a call's extents and strides from its buffers.

#include <algorithm>
#include <optional>

#include "bind/extents.hpp"

namespace kerndock::bind {
namespace {

class Inference {
 public:
  Inference(std::span<const View> views, std::size_t unknown, Call& call)
      : views_(views), unknown_(unknown), call_(call), signature_(*call.signature) {}

  /// Shapes say the most, so they go first. Then flat buffers, each of which may give another the
  /// extent that it was waiting for. Only when those run dry is an empty buffer's extent, or a
  /// stride that nothing shows, taken to be the obvious one.
  void run() {
    for_each_view([&](const View& view) {
      if (!view.flat) from_shape(view);
    });
    for (const bool last_resort : {false, true}) {
      for (std::size_t before = 0; unknown_ != 0 && unknown_ != before;) {
        before = unknown_;
        for_each_view(
            [&](const View& view) { from_size(view, last_resort && unknown_ == before); });
      }
    }
    if (unknown_ != 0) check_nothing_needed_is_unknown();
  }

 private:
  /// It stops once nothing is left to infer.
  template <class Visit>
  void for_each_view(const Visit& visit) const {
    for (auto at = views_.begin(); at != views_.end() && unknown_ != 0; ++at) visit(*at);
  }

  /// Whether `slot` is waiting to be inferred.
  [[nodiscard]] bool is_open(Slot slot) const {
    return signature_.is_inferable(slot) && call_.origins[slot] == origin::unknown;
  }

  void infer(const Expression& expression, std::int64_t value, const Parameter& buffer) {
    const Slot slot = expression.lone_name();
    if (!is_open(slot)) return;
    call_.values[slot] = value;
    call_.origins[slot] = origin::inferred + buffer.index;
    --unknown_;
  }

  /// The value of `expression`, if it doesn't wait on an extent or on the geometry.
  std::optional<std::int64_t> try_evaluate(const Expression& expression) {
    for (const Slot input : expression.inputs()) {
      if (input < slot::sms || is_open(input)) return std::nullopt;
      if (input == slot::sms || call_.origins[input] != origin::unknown) continue;
      const auto computed = try_evaluate(signature_.owner_of(input)->formula);
      if (!computed) return std::nullopt;
      call_.values[input] = *computed;
    }
    return expression.evaluate(call_.values.data());
  }

  void from_shape(const View& view) {
    const Parameter& buffer = *view.parameter;
    for (std::size_t axis = 0; axis < buffer.dimensions.size(); ++axis) {
      const Dimension& dimension = buffer.dimensions[axis];
      infer(dimension.extent, view.extents[axis], buffer);
      // Along one element, or none, the stride that a buffer states means nothing.
      if (dimension.stride && view.extents[axis] > 1 && view.count != 0) {
        infer(*dimension.stride, view.strides[axis], buffer);
      }
    }
  }

  /// The stride of `axis`: the declared one, or what it would be with no gaps.
  std::optional<std::int64_t> stride_of(const Parameter& buffer, std::size_t axis) {
    const std::optional<Expression>& declared = buffer.dimensions[axis].stride;
    if (declared && !is_open(declared->lone_name())) return try_evaluate(*declared);
    if (axis + 1 == buffer.dimensions.size()) return 1;
    const auto extent = try_evaluate(buffer.dimensions[axis + 1].extent);
    const auto stride = stride_of(buffer, axis + 1);
    std::int64_t dense = 0;
    if (!extent || !stride || __builtin_mul_overflow(*extent, *stride, &dense)) return std::nullopt;
    return dense;
  }

  void from_size(const View& view, bool last_resort) {
    const Parameter& buffer = *view.parameter;
    if (view.is_given && view.flat) from_count(buffer, view.count, last_resort);
    if (!last_resort) return;
    for (std::size_t axis = 0; axis < buffer.dimensions.size(); ++axis) {
      const std::optional<Expression>& stride = buffer.dimensions[axis].stride;
      if (!stride) continue;
      if (const auto dense = stride_of(buffer, axis)) infer(*stride, *dense, buffer);
    }
  }

  /// Whether the buffer has a stride that is still to be inferred; or, without `open`, one that
  /// isn't.
  [[nodiscard]] bool has_stride(const Parameter& buffer, bool open) const {
    return std::any_of(buffer.dimensions.begin(), buffer.dimensions.end(), [&](const Dimension& d) {
      return d.stride && is_open(d.stride->lone_name()) == open;
    });
  }

  /// Infers a flat buffer's one unknown extent.
  void from_count(const Parameter& buffer, std::int64_t count, bool last_resort) {
    if (has_stride(buffer, true) && !last_resort) return;
    const Dimension* unknown = nullptr;
    std::int64_t others = 1;
    for (const Dimension& dimension : buffer.dimensions) {
      if (const auto extent = try_evaluate(dimension.extent)) {
        if (*extent < 0 || __builtin_mul_overflow(others, *extent, &others)) return;
      } else if (unknown != nullptr) {
        if (last_resort && count == 0) infer(unknown->extent, 0, buffer);
        return;
      } else {
        unknown = &dimension;
      }
    }
    if (unknown == nullptr || !is_open(unknown->extent.lone_name())) return;
    divide_up(buffer, count, others, unknown, last_resort);
  }

  /// `others` is the product of the buffer's other extents.
  void divide_up(const Parameter& buffer, std::int64_t count, std::int64_t others,
                 const Dimension* unknown, bool last_resort) {
    if (has_stride(buffer, false)) {
      // The last row may stop short of its stride.
      const auto stride = stride_of(buffer, 0);
      if (unknown == buffer.dimensions.data() && stride > 0) {
        infer(unknown->extent, schema::ceil_div(count, *stride), buffer);
      }
    } else if (others == 1) {
      infer(unknown->extent, count, buffer);
    } else if (others != 0) {
      if (count % others != 0) refuse_remainder(buffer, count, others, *unknown);
      infer(unknown->extent, count / others, buffer);
    } else if (last_resort) {
      infer(unknown->extent, 0, buffer);
    }
  }

  [[noreturn]] void refuse_remainder(const Parameter& buffer, std::int64_t count,
                                     std::int64_t others, const Dimension& unknown) const {
    std::vector<std::string> known;
    for (const Dimension& dimension : buffer.dimensions) {
      if (&dimension != &unknown) known.push_back(call_.explain(dimension.extent));
    }
    call_.refuse("{} has {}, which is not a multiple of {}: {}", buffer.name,
                 counted(count, "element"), others, list_of(known, "and"));
  }

  /// An extent that only a null buffer has may stay unknown.
  void check_nothing_needed_is_unknown() const {
    const auto need = [&](Slot slot) {
      if (!is_open(slot)) return;
      call_.refuse("{} can't be inferred from these buffers; give it by name, or shape a buffer",
                   signature_.scope.name(slot));
    };
    const auto need_inputs = [&](const Expression& expression) {
      std::for_each(expression.inputs().begin(), expression.inputs().end(), need);
    };
    for_each_view([&](const View& view) {
      for (const Dimension& dimension : view.parameter->dimensions) {
        need_inputs(dimension.extent);
        if (dimension.stride) need_inputs(*dimension.stride);
      }
      std::ranges::for_each(view.parameter->box, need_inputs);
    });
    for (const Parameter& parameter : signature_.parameters) need(parameter.slot);
    for (const Variant& variant : signature_.variants) {
      for (const Clause& clause : variant.clauses) need_inputs(clause.expression);
    }
    for (const schema::Step& step : signature_.steps) {
      for (const schema::Step::Operand& operand : step.operands) {
        if (const auto* value = std::get_if<Expression>(&operand.value)) need_inputs(*value);
      }
    }
  }

  std::span<const View> views_;
  std::size_t unknown_;
  Call& call_;
  const Signature& signature_;
};

}  // namespace

void infer_extents(std::span<const View> views, std::size_t unknown, Call& call) {
  Inference(views, unknown, call).run();
}

}  // namespace kerndock::bind
