#include "tools/check/gradient_cases.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "tools/check/reporter.hpp"

namespace kerndock::tools::check {
namespace {

std::int64_t cost_of(const bind::Call& call) {
  // On the CPU, a thread that meets others at a barrier takes as long as several elements.
  std::int64_t cost = 2;
  for (schema::Slot axis = 0; axis < 6; ++axis) cost *= call.values[schema::slot::block + axis];
  for (const std::uint16_t index : call.signature->buffers) {
    cost += call.bound[index].bytes / call.signature->parameters[index].type.size;
  }
  return cost;
}

/// Chooses the cases of one overload.
class GradientMaker {
 public:
  GradientMaker(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                const schema::Signature& signature, std::uint64_t seed)
      : kernel_(kernel),
        signature_(signature),
        backward_(*manifest.find(kernel.backward.kernel)),
        maker_(manifest, kernel, signature, seed),
        seeds_(seed) {}

  void add_to(GradientCases& cases) {
    const std::vector<Nulls> ways = ways_to_leave_out(optional_inputs());
    const UsualCalls usual = find_usual_calls(ways, [&](const Nulls& nulls) {
      return maker_.lopsided(backward_, [&](const Sizes& sizes) {
        return attempt(sizes, {0, nulls}).has_value();
      });
    });
    usual_ = usual.nulls;
    const std::vector<Sizes>& found = usual.sizes;
    if (found.empty()) {
      return add_once(
          cases.skipped,
          text("its gradient: no sizes were found that it and {} take ({}); give check.sizes",
               backward_.name, refusal_));
    }

    const std::size_t first = cases.list.size();
    const auto try_to_add = [&](const Sizes& sizes, const Maker::Twist& twist, const Nulls& nulls) {
      std::optional<GradientCase> made = attempt(sizes, twist, nulls);
      if (made) made->wide = widened(made->own, nulls);
      if (made) cases.list.push_back(std::move(*made));
      return made.has_value();
    };
    const auto add_one = [&](const Maker::Twist& twist, const Nulls& gradients) {
      return std::ranges::any_of(
          found, [&](const Sizes& sizes) { return try_to_add(sizes, twist, gradients); });
    };
    for (const std::size_t i : worth_running(found)) {
      if (i % 2 == 0 || !try_to_add(found[i], {3, usual_}, {})) {
        try_to_add(found[i], {0, usual_}, {});
      }
    }
    for (const Nulls& inputs : ways) {
      if (inputs != usual_) add_one({0, inputs}, {});
    }
    for (const Nulls& gradients : ways_to_leave_out(optional_gradients())) {
      if (gradients.any()) add_one({0, usual_}, gradients);
    }
    if (has_defaults()) {
      const Maker::Twist defaults{.nulls = usual_, .keeps_defaults = true};
      if (!add_one(defaults, {})) {
        add_once(cases.skipped, "its gradient with every default: " + refusal_);
      } else if (const Sizes* larger = find_larger(found, defaults, cases.list.back().cost)) {
        try_to_add(*larger, defaults, {});
      }
    }
    note_variants_left_out(first, cases);
  }

 private:
  using Variants = std::pair<std::size_t, std::size_t>;

  static constexpr std::int64_t cheap = 1 << 12;
  static constexpr std::int64_t affordable = 80'000;

  [[nodiscard]] bool has_defaults() const {
    return std::ranges::any_of(signature_.parameters, [](const schema::Parameter& parameter) {
      return !parameter.default_value.empty();
    });
  }

  [[nodiscard]] Nulls optional_inputs() const {
    Nulls inputs = optional_buffers(signature_);
    for (const schema::Parameter& parameter : signature_.parameters) {
      if (parameter.role != Role::in) inputs.reset(parameter.index);
    }
    return inputs;
  }

  [[nodiscard]] Nulls optional_gradients() const {
    Nulls gradients;
    for (const Gradient& gradient : kernel_.backward.gradients) {
      const schema::Parameter& parameter = *backward_.signatures.front().find(gradient.parameter);
      gradients[parameter.index] = parameter.optional;
    }
    return gradients;
  }

  std::optional<GradientCase> attempt(const Sizes& sizes, const Maker::Twist& twist,
                                      const Nulls& nulls = {}) try {
    std::optional<Case> forward = maker_.attempt(sizes, twist);
    if (!forward) fail(Code::bad_argument, "{}", maker_.refusal());
    for (const schema::Parameter& gradient : backward_.signatures.front().parameters) {
      if (nulls[gradient.index]) forward->description += text(", {} = null", gradient.name);
    }
    Case backward = backward_case(*forward, backward_, nulls);
    const std::int64_t cost = cost_of(*forward->bind());
    return GradientCase{
        {std::move(*forward), std::move(backward)}, {}, cost, seeds_.next(), twist.keeps_defaults};
  } catch (const Error& error) {
    refusal_ = error.what();
    return std::nullopt;
  }

  /// Of those that cost more than `least` and can be afforded, the nearest to `cheap` by ratio. A
  /// few elements may all miss a wrong branch.
  const Sizes* find_larger(const std::vector<Sizes>& found, const Maker::Twist& twist,
                           std::int64_t least) {
    std::map<double, const Sizes*> by_distance;
    for (const Sizes& sizes : found) {
      const std::optional<GradientCase> made = attempt(sizes, twist);
      if (!made || is_empty(sizes) || made->cost <= least || made->cost > affordable) continue;
      by_distance.emplace(std::abs(std::log(static_cast<double>(made->cost) / cheap)), &sizes);
    }
    return by_distance.empty() ? nullptr : by_distance.begin()->second;
  }

  /// For each pair of variants, the cheapest, and the largest in each size that can be afforded.
  /// Then one for each value that the hints list, and some that are cheap.
  std::set<std::size_t> worth_running(const std::vector<Sizes>& found) {
    constexpr std::size_t enough = 10;
    std::map<std::size_t, std::int64_t> costs;
    std::map<Variants, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::optional<GradientCase> made = attempt(found[i], {0, usual_});
      if (!made || is_empty(found[i])) continue;
      const auto& [forward, backward] = made->own;
      costs[i] = made->cost;
      groups[{forward.bind()->variant->index, backward.bind()->variant->index}].push_back(i);
    }
    std::set<std::size_t> chosen{0};
    for (auto& [variants, group] : groups) {
      std::ranges::stable_sort(group, {}, [&](std::size_t i) { return costs[i]; });
      chosen.insert(group.front());
      std::erase_if(group, [&](std::size_t i) { return costs[i] > affordable; });
      for (std::size_t axis = 0; axis < found[0].size() && !group.empty(); ++axis) {
        if (maker_.choices()[axis].kind == Choice::Kind::stride) continue;
        chosen.insert(std::ranges::max(group, {}, [&](std::size_t i) { return found[i][axis]; }));
      }
    }
    for (const auto& [i, cost] : costs) {
      if (has_new_listed_value(found, i, chosen)) chosen.insert(i);
    }
    for (const auto& [i, cost] : costs) {
      if (cost <= cheap && chosen.size() < enough) chosen.insert(i);
    }
    return chosen;
  }

  [[nodiscard]] bool is_empty(const Sizes& sizes) const {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (sizes[axis] == 0 && signature_.is_inferable(maker_.choices()[axis].slot)) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_new_listed_value(const std::vector<Sizes>& found, std::size_t which,
                                          const std::set<std::size_t>& chosen) const {
    for (std::size_t axis = 0; axis < found[which].size(); ++axis) {
      const Choice& choice = maker_.choices()[axis];
      const std::int64_t value = found[which][axis];
      const bool is_listed = listed_in(*kernel_.hints, choice).contains(value) ||
                             listed_in(*backward_.hints, choice).contains(value);
      const auto has_it = [&](std::size_t i) { return found[i][axis] == value; };
      if (is_listed && std::ranges::none_of(chosen, has_it)) return true;
    }
    return false;
  }

  void note_variants_left_out(std::size_t first, GradientCases& cases) const {
    std::set<const schema::Variant*> reached;
    std::vector<const schema::Signature*> signatures{&signature_};
    for (const GradientCase& made : std::span(cases.list).subspan(first)) {
      reached.insert({made.own.forward.bind()->variant, made.own.backward.bind()->variant});
      if (signatures.size() == 1) signatures.push_back(made.own.backward.signature);
    }
    for (const schema::Signature* signature : signatures) {
      for (const schema::Variant* variant : variants_left_out(*signature, reached)) {
        add_once(
            cases.skipped,
            text("its gradient with {}, which no case reaches; give check.sizes", variant->entry));
      }
    }
  }

  const schema::KernelSchema& kernel_;
  const schema::Signature& signature_;
  const schema::KernelSchema& backward_;
  Maker maker_;
  Random seeds_;
  Nulls usual_;  ///< The inputs that most cases leave out.
  std::string refusal_;
};

/// Why the backward shouldn't be called with made-up values. Otherwise empty.
std::string objection_of(const schema::KernelSchema& backward) {
  if (!backward.hints->skip.empty()) return backward.hints->skip;
  return backward.barrier ? backward.name + " touches memory that its buffers don't show" : "";
}

}  // namespace

GradientCases make_gradient_cases(const manifest::Manifest& manifest,
                                  const schema::KernelSchema& kernel, std::uint64_t seed) {
  GradientCases cases;
  const schema::KernelSchema& backward = *manifest.find(kernel.backward.kernel);
  for (const auto& [buffer, gradient] : kernel.backward.gradients) {
    if (backward.hints->ignore.contains(gradient)) {
      cases.skipped.push_back(text("{}, which is in check.ignore of {}", gradient, backward.name));
    } else if (kernel.hints->ignore.contains(buffer)) {
      cases.skipped.push_back(text("what {} adds, since {} is in check.ignore", gradient, buffer));
    }
  }
  for (const schema::Signature& signature : kernel.signatures) {
    if (gradients_to_compare(kernel, signature, backward).empty()) continue;
    std::string reason = what_is_missing(kernel, signature);
    if (reason.empty()) reason = objection_of(backward);
    if (reason.empty()) {
      GradientMaker(manifest, kernel, signature, seed).add_to(cases);
    } else {
      add_once(cases.skipped, "its gradient, since no call is made up: " + reason);
    }
  }
  return cases;
}

}  // namespace kerndock::tools::check
