#include "tools/check/gradient_trial.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "bind/seeded_values.hpp"
#include "tools/check/audit.hpp"
#include "tools/check/rerun.hpp"

namespace kerndock::tools::check {
namespace {

bool holds_reals(const schema::Parameter& buffer) {
  return buffer.is_buffer() && schema::is_floating(buffer.type.element);
}

/// Gives each input of `target` the values of its namesake in `source`, if there is one.
void pass_on(const Rerun& source, Rerun& target) {
  for (const schema::Parameter& input : target.subject().signature->parameters) {
    const schema::Parameter* namesake = source.find(input.name);
    if (is_input(input) && namesake != nullptr && target.find(input.name) != nullptr) {
      target.set(input, source.get(*namesake));
    }
  }
}

class GradientTrial {
 public:
  GradientTrial(const GradientCase& subject, const std::shared_ptr<Context>& context,
                unsigned seconds)
      : case_(subject),
        kernel_(*subject.own.forward.kernel),
        backward_kernel_(*subject.own.backward.kernel),
        context_(context),
        seconds_(seconds),
        random_(subject.seed),
        forward_(subject.own.forward, context, seconds),
        backward_(subject.own.backward, context, seconds) {
    // Finite differences reach about six digits, even in f64.
    tolerance_ = std::max({1e-6, kernel_.hints->tolerance.value_or(0),
                           backward_kernel_.hints->tolerance.value_or(0)});
    for (const schema::Parameter& buffer : subject.own.forward.signature->parameters) {
      if (!holds_reals(buffer)) continue;
      tolerance_ = std::max(tolerance_, precision_of(buffer.type.element).tolerance);
    }
  }

  Outcome perform(const Guard& guard) {
    forward_.run();
    pass_on(forward_, backward_);
    seed_gradients();
    if (std::optional<Fault> fault = guard(backward_.as_set())) return {std::move(fault)};
    backward_.run();

    const Reals first = outputs_of(forward_);
    if (case_.wide) try_wide(*case_.wide, first);
    std::string obstacle;
    if (!wide_forward_) {
      forward_.run();
      if (!are_alike(first, outputs_of(forward_))) {
        obstacle = "its results differ from call to call";
      }
    }
    Loss loss;
    for (const auto& [name, weights] : weights_) {
      loss.add(reference_output(name), weights, reference().find(name)->type.element);
    }

    const std::vector<Gradient> gradients =
        gradients_to_compare(kernel_, *case_.own.forward.signature, backward_kernel_);
    for (const auto& [input, name] : gradients) {
      if (const auto* buffer = backward_.find(name)) {
        claims_[name] = reals_of(backward_.get(*buffer));
      }
    }
    Outcome outcome;
    for (const Gradient& gradient : gradients) {
      const auto claim = claims_.find(gradient.parameter);
      if (claim == claims_.end() || claim->second.empty() || loss.outputs.empty()) continue;
      const std::optional<Comparison> comparison =
          obstacle.empty() ? compare(gradient, loss) : Comparison{gradient.parameter, {}, obstacle};
      if (comparison) outcome.comparisons.push_back(*comparison);
    }
    return outcome;
  }

 private:
  /// The forward call whose differences are taken.
  Rerun& reference() { return wide_forward_ ? *wide_forward_ : forward_; }

  /// An output whose gradient the backward doesn't take counts for nothing, and neither does one
  /// that is ignored. All the elements of one that comes in any order count alike.
  void seed_gradients() {
    for (const auto& [name, gradient_name] : kernel_.backward.gradients) {
      const schema::Parameter* gradient = backward_.find(gradient_name);
      if (gradient == nullptr || gradient->role != Role::in || !holds_reals(*gradient) ||
          kernel_.hints->ignore.contains(name)) {
        continue;
      }
      const Reals values = output_of(forward_, name);
      Reals weights = draw_weights(*gradient, values.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i])) weights[i] = 0;
      }
      if (kernel_.hints->any_order.contains(name) && !weights.empty()) {
        std::ranges::fill(weights, double{weights.back()});
      }
      backward_.set(*gradient, array_of(weights, lane_type(gradient->type)));
      weights_[name] = reals_of(backward_.get(*gradient));
    }
  }

  Reals draw_weights(const schema::Parameter& gradient, std::size_t count) {
    const schema::CheckHints& hints = *backward_kernel_.hints;
    if (hints.ranges.contains(gradient.name)) {
      const bind::Call& call = backward_.call();
      return reals_of(
          {lane_type(gradient.type),
           {},
           bind::make_values(gradient.name, gradient.type, call.layout_of(gradient).count(), 1,
                             hints, call.values.data(), random_)});
    }
    Reals weights(count);
    std::ranges::generate(weights, [&] { return random_weight(random_); });
    return weights;
  }

  [[nodiscard]] Reals output_of(const Rerun& call, const std::string& name) const {
    Reals values = reals_of(call.get(*call.find(name)));
    if (kernel_.hints->any_order.contains(name)) {
      std::ranges::sort(values, {}, [](double x) { return std::isfinite(x) ? x : INFINITY; });
    }
    return values;
  }

  /// What overflows in the call's own types is a hole to its backward, and so in the reference too.
  Reals reference_output(const std::string& name) {
    Reals values = output_of(reference(), name);
    const Reals own = output_of(forward_, name);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(own[i])) values[i] = own[i];
    }
    return values;
  }

  [[nodiscard]] Reals outputs_of(const Rerun& call) const {
    Reals all;
    for (const auto& [name, weights] : weights_) {
      const Reals values = output_of(call, name);
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

  /// Whether two calls computed one function. A few outputs may be ill-conditioned.
  [[nodiscard]] bool are_alike(const Reals& some, const Reals& others) const {
    if (some.size() != others.size()) return false;
    const double typical = typical_size(others);
    std::size_t strays = 0;
    for (std::size_t i = 0; i < some.size(); ++i) {
      const double allowed = 2 * tolerance_ * std::max(std::abs(others[i]), typical);
      if (std::isfinite(some[i]) && std::abs(some[i] - others[i]) > allowed) ++strays;
    }
    return 8 * strays <= some.size();
  }

  /// Takes the wide overload for the reference, if it runs and gives the same `outputs`.
  void try_wide(const GradientCase::Pair& wide, const Reals& outputs) try {
    pass_on(forward_, wide_forward_.emplace(wide.forward, context_, seconds_));
    wide_forward_->run();
    if (!are_alike(outputs, outputs_of(*wide_forward_))) return wide_forward_.reset();
    pass_on(backward_, wide_backward_.emplace(wide.backward, context_, seconds_));
    pass_on(*wide_forward_, *wide_backward_);
    wide_backward_->run();
  } catch (const Error& error) {
    const std::array refusals{Code::bad_argument, Code::bad_launch, Code::unsupported};
    if (std::ranges::count(refusals, error.code()) == 0) throw;
    wide_forward_.reset();
    wide_backward_.reset();
  }

  /// For each gradient, how far each element moves when the backward's inputs are nudged.
  void measure_noise() {
    std::vector<std::pair<const schema::Parameter*, Reals>> inputs;
    for (const schema::Parameter& input : case_.own.backward.signature->parameters) {
      if (!is_input(input) || !holds_reals(input) || backward_.find(input.name) == nullptr) {
        continue;
      }
      // The wide call still has what underflowed in this one.
      const Rerun& source = wide_backward_ ? *wide_backward_ : backward_;
      inputs.emplace_back(&input, reals_of(source.get(*source.find(input.name))));
    }
    constexpr std::uint64_t turns = 16;
    for (std::uint64_t turn = 0; turn < turns; ++turn) {
      for (const auto& [input, values] : inputs) {
        backward_.set(*input, array_of(rounded_otherwise(values, input->type.element, turn),
                                       lane_type(input->type)));
      }
      backward_.run();
      for (const auto& [name, claimed] : claims_) {
        const Reals now = reals_of(backward_.get(*backward_.find(name)));
        Reals& noise = noise_[name];
        noise.resize(now.size());
        for (std::size_t i = 0; i < now.size(); ++i) {
          noise[i] = std::max(noise[i], std::isfinite(now[i]) ? std::abs(now[i] - claimed[i]) : 0);
        }
      }
    }
  }

  Point point_for(const schema::Parameter& input) {
    Point point{reals_of(reference().get(input)), input.type.element};
    const auto range = kernel_.hints->ranges.find(input.name);
    if (range != kernel_.hints->ranges.end()) {
      point.low = range->second[0].value(forward_.call().values.data());
      point.high = range->second[1].value(forward_.call().values.data());
    }
    return point;
  }

  /// Empty if there is nothing to see.
  std::optional<Comparison> compare(const Gradient& gradient, const Loss& loss) {
    const std::string& name = gradient.parameter;
    const schema::Parameter& buffer = *backward_.find(name);
    Claim claim{claims_.at(name), buffer.type.element, tolerance_, [&](std::size_t index) {
                  if (noise_.empty()) measure_noise();
                  return noise_.at(name)[index];
                }};
    if (wide_backward_) {
      claim.second_opinion = reals_of(wide_backward_->get(*wide_backward_->find(name)));
    }

    const schema::Parameter& input = *reference().find(gradient.buffer);
    const auto is_fp8 = [&](const auto& output) {
      return schema::is_fp8(reference().find(output.first)->type.element);
    };
    if (schema::is_fp8(input.type.element) || std::ranges::any_of(weights_, is_fp8)) {
      return Comparison{
          name,
          {},
          "8-bit floats have no finite differences, and no wider overload gives the same results"};
    }
    const Array original = reference().get(input);
    const auto function = [&](const Reals& values) {
      reference().set(input, array_of(values, original.type));
      reference().run();
      return outputs_of(reference());
    };
    const Audit found =
        audit(claim, Differences(function, point_for(input), loss), case_.cost, random_);
    reference().set(input, original);

    if (found.mismatch) {
      Fault fault = explain(buffer, claim.gradient, *found.mismatch);
      if (loss.has_holes && !std::isfinite(claim.gradient[found.mismatch->index])) {
        fault.message += " (if it feeds the outputs that aren't finite, give check.ranges)";
      }
      return Comparison{name, std::move(fault)};
    }
    if (found.is_conclusive()) {
      const bool is_coarse =
          loss.precision.is_coarse() || precision_of(input.type.element).is_coarse();
      return Comparison{.gradient = name, .is_coarse = is_coarse};
    }
    if (loss.has_holes) {
      return Comparison{name, {}, "its results are not finite; give check.ranges"};
    }
    if (found.unsure == 0) return std::nullopt;
    return Comparison{name, {}, "finite differences are too rough to tell"};
  }

  [[nodiscard]] Fault explain(const schema::Parameter& buffer, const Reals& claimed,
                              const Audit::Mismatch& mismatch) const {
    const auto [at, slope] = mismatch;
    const std::size_t parts = schema::is_complex(buffer.type.element) ? 2 : 1;
    const auto index = static_cast<std::int64_t>(at / parts / buffer.type.lanes);
    std::string what = text("{}[{}]", buffer.name, index);
    if (buffer.type.lanes > 1) what = text("lane {} of {}", at / parts % buffer.type.lanes, what);
    if (parts == 2) what = text("the {} part of {}", at % 2 == 0 ? "real" : "imaginary", what);
    const std::string wide =
        wide_forward_ ? " of " + spell_types(*wide_forward_->subject().signature) : "";
    const bool may_be_rounding = std::abs(claimed[at] - slope.value) < 0.01 * std::abs(slope.value);
    return {Fault::Kind::gradient,
            text("{} gives {:.6g} for {}, but finite differences{} give {:.6g}, to within {:.1g}{}",
                 backward_kernel_.name, claimed[at], what, wide, slope.value, slope.error,
                 may_be_rounding ? " (if that is rounding, raise check.tolerance)" : ""),
            buffer.name, index, Fault::Values{claimed[at], slope.value}};
  }

  const GradientCase& case_;
  const schema::KernelSchema& kernel_;
  const schema::KernelSchema& backward_kernel_;
  std::shared_ptr<Context> context_;
  unsigned seconds_;
  Random random_;
  double tolerance_ = 0;
  Rerun forward_;
  Rerun backward_;
  std::optional<Rerun> wide_forward_;
  std::optional<Rerun> wide_backward_;
  std::map<std::string, Reals> weights_;  ///< By output.
  std::map<std::string, Reals> claims_;   ///< By gradient, as is the next.
  std::map<std::string, Reals> noise_;
};

}  // namespace

Outcome compare_gradients(const GradientCase& subject, const std::shared_ptr<Context>& context,
                          unsigned seconds, const Guard& guard) {
  return GradientTrial(subject, context, seconds).perform(guard);
}

}  // namespace kerndock::tools::check
