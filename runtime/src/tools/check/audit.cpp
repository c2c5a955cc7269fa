#include "tools/check/audit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kerndock::tools::check {
namespace {

class Auditor {
 public:
  Auditor(const Claim& claim, const Differences& differences, std::int64_t cost, Random& random)
      : claim_(claim),
        gradient_(claim.gradient),
        differences_(differences),
        random_(random),
        samples_(std::clamp<std::int64_t>(16'384 / (cost + 1), 1, 12)),
        is_dear_(cost > 20'000),
        typical_(typical_size(claim.gradient)) {}

  Audit run() {
    bool has_moved = false;
    for (const std::size_t index : sampled()) {
      const Verdict verdict = examine(index);
      if (verdict == Verdict::wrong) return audit_;
      if (verdict == Verdict::unsure) ++audit_.unsure;
      if (verdict != Verdict::right) continue;
      ++audit_.agreed;
      has_moved = has_moved || gradient_[index] != 0 || differences_.is_visible(index);
    }
    // Zeros agree with any slope that rounding swallows.
    if (!has_moved) audit_.agreed = 0;
    // A suspect may only be near a kink, and hide another. Shorter steps cross fewer kinks.
    const int most_suspects = is_dear_ ? 2 : 6;
    for (int count = 1; count <= most_suspects; ++count) {
      length_ = differences_.joint_length() / count;
      const std::optional<std::size_t> suspect =
          claim_.second_opinion.empty() ? suspect_by_halving() : suspect_by_second_opinion();
      if (!suspect || examine(*suspect) == Verdict::wrong) break;
    }
    return audit_;
  }

 private:
  using Estimate = Differences::Estimate;
  using Reach = Differences::Reach;
  using Step = Differences::Step;
  enum class Verdict { right, wrong, unsure, undefined };

  /// An error beyond this share of a slope leaves too little to be said.
  static constexpr double vague = 0.3;

  [[nodiscard]] double scale(double slope) const { return std::max(std::abs(slope), typical_); }
  [[nodiscard]] double allowance(double slope) const {
    return claim_.tolerance * scale(slope) + 2 * precision_of(claim_.element).tiny;
  }

  /// The last, and some others; the first that isn't finite; and the greatest, if it stands out.
  std::set<std::size_t> sampled() {
    const std::size_t count = gradient_.size();
    std::set<std::size_t> chosen;
    if (count == 0) return chosen;
    const auto size = [](double value) { return std::isfinite(value) ? std::abs(value) : -1; };
    chosen.insert(count - 1);
    const auto [least, most] = std::ranges::minmax_element(gradient_, {}, size);
    if (std::abs(*most) > 32 * steep * typical_) chosen.insert(most - gradient_.begin());
    if (!std::isfinite(*least)) chosen.insert(least - gradient_.begin());
    while (chosen.size() < std::min(samples_, count)) chosen.insert(random_.next() % count);
    if (std::ranges::all_of(chosen, [&](std::size_t i) { return gradient_[i] == 0; })) {
      chosen.insert(most - gradient_.begin());
    }
    return chosen;
  }

  [[nodiscard]] bool confirms(const Estimate& glance, double claimed) const {
    const double allowed = allowance(glance.value);
    return std::abs(claimed - glance.value) <= allowed && glance.error <= 2 * allowed;
  }

  /// Why a hole keeps an element from being judged, if one does. A right backward may give NaN for
  /// whatever feeds a hole, since it multiplies the hole's weight of 0 by a slope that isn't
  /// finite.
  [[nodiscard]] std::optional<Verdict> excuse(std::size_t index,
                                              const std::optional<Estimate>& slope) const {
    const bool is_flat = slope && slope->error == 0;
    const double claimed = gradient_[index];
    if (!differences_.loss().has_holes || (std::isfinite(claimed) && !is_flat)) return std::nullopt;
    if (claimed == 0) return Verdict::undefined;
    const Reach reach = differences_.reach(index);
    if (reach == Reach::clear_of_holes) return std::nullopt;
    const bool moves_finite = slope && !is_flat;
    return reach == Reach::feeds_hole && !moves_finite ? Verdict::undefined : Verdict::unsure;
  }

  Verdict examine(std::size_t index) {
    examined_.insert(index);
    const double claimed = gradient_[index];
    const std::optional<Estimate> slope = differences_.glance(index);
    if (const std::optional<Verdict> verdict = excuse(index, slope)) return *verdict;
    if (slope && confirms(*slope, claimed)) return Verdict::right;
    // On a sharp curve a shorter step will often do, unless it is too short to move anything.
    const std::optional<Estimate> closer = differences_.glance(index, 1 / steep);
    if (closer && closer->error != 0 && confirms(*closer, claimed)) return Verdict::right;

    const Verdict verdict = weigh(index, differences_.study(index));
    if (verdict != Verdict::unsure || !slope) return verdict;
    // Where the gradient vanishes, as in the norm of one element, each side has only its noise.
    const bool is_flat = slope->error == 0 && !differences_.loss().precision.is_coarse();
    const bool is_faint = differences_.is_faint(claimed) && differences_.is_faint(slope->value);
    return is_flat || is_faint ? Verdict::undefined : verdict;
  }

  Verdict weigh(std::size_t index, const std::vector<Estimate>& slopes) {
    if (slopes.empty()) return Verdict::unsure;
    const Estimate best = std::ranges::min(
        slopes, {}, [&](const Estimate& slope) { return slope.error / scale(slope.value); });
    if (!(best.error <= vague * scale(best.value))) return Verdict::unsure;
    if (std::isnan(round_to(claim_.element, 2 * best.value))) return Verdict::undefined;

    const double claimed = gradient_[index];
    const auto excess = [&](const Estimate& slope) {
      return std::abs(claimed - slope.value) - slope.error - allowance(slope.value);
    };
    if (excess(best) <= 0) return Verdict::right;
    // A staircase has one slope for short steps, and another for long ones.
    const auto is_rival = [&](const Estimate& slope) {
      return excess(slope) <= 0 && std::abs(slope.value - best.value) > slope.error + best.error;
    };
    if (std::ranges::any_of(slopes, is_rival)) return Verdict::unsure;
    if (std::isfinite(claimed)) {
      const double noise = 2 * claim_.noise(index);
      if (excess(best) <= noise) {
        return noise <= vague * scale(best.value) ? Verdict::right : Verdict::unsure;
      }
    }
    audit_.mismatch = {index, best};
    return Verdict::wrong;
  }

  [[nodiscard]] std::optional<std::size_t> suspect_by_second_opinion() const {
    std::optional<std::size_t> suspect;
    double worst = 1;
    for (std::size_t i = 0; i < gradient_.size(); ++i) {
      const double other = claim_.second_opinion[i];
      if (std::isnan(round_to(claim_.element, 2 * other))) continue;
      const double discord = std::abs(gradient_[i] - other) / allowance(other);
      if (discord <= worst || examined_.contains(i)) continue;
      if (!std::isfinite(other) && differences_.loss().has_holes) continue;
      suspect = i;
      worst = std::isnan(discord) ? INFINITY : discord;
    }
    return suspect;
  }

  /// A claim that isn't finite explains nothing of a rise.
  [[nodiscard]] double finite_claim(std::size_t index) const {
    return std::isfinite(gradient_[index]) ? gradient_[index] : 0;
  }

  /// A direction in which each element that is yet to be examined moves.
  std::vector<Step> random_direction() {
    std::vector<Step> steps;

    for (std::size_t i = 0; i < gradient_.size(); ++i) {
      if (examined_.contains(i)) continue;
      const double size = std::abs(finite_claim(i));
      const double share = size > steep * typical_ ? steep * typical_ / size : 1;
      if (const auto step = differences_.step(i, random_weight(random_) * share * length_)) {
        steps.push_back(*step);
      }
    }
    return steps;
  }

  /// What the claim leaves unexplained of the rise, and how much of that would be no surprise.
  [[nodiscard]] Estimate residual(std::span<const Step> steps) const {
    auto [value, error] = differences_.rise(steps);
    for (const Step& step : steps) value -= finite_claim(step.index) * (step.to - step.from);
    return {value, 3 * error + 2 * length_ * allowance(0)};
  }

  /// Whether shorter steps leave a residual in proportion, as neither noise nor a curve does.
  [[nodiscard]] bool recurs(double unexplained, std::span<const Step> steps) const {
    constexpr double shrink = 0.7;
    std::vector<Step> others;
    for (const auto& [index, from, to] : steps) {
      if (const auto step = differences_.step(index, shrink * (to - from) / 2)) {
        others.push_back(*step);
      }
    }
    return std::abs(residual(others).value / shrink - unexplained) < std::abs(unexplained) / 4;
  }

  std::optional<std::size_t> suspect_by_halving() {
    const std::vector<Step> direction = random_direction();
    std::span<const Step> steps = direction;
    if (steps.empty()) return std::nullopt;
    Estimate whole = residual(steps);
    if (is_dear_ && std::abs(whole.value) > whole.error && !recurs(whole.value, steps)) {
      return std::nullopt;
    }
    while (!(std::abs(whole.value) <= whole.error)) {
      if (steps.size() == 1) return steps.front().index;
      const std::size_t half = steps.size() / 2;
      const Estimate first = residual(steps.first(half));
      const double rest = whole.value - first.value;
      const bool is_in_first =
          !std::isfinite(first.value) || std::abs(first.value) >= std::abs(rest);
      steps = is_in_first ? steps.first(half) : steps.subspan(half);
      whole = {is_in_first ? first.value : rest, first.error};
    }
    return std::nullopt;
  }

  /// An element whose slope is this many times the typical one takes shorter steps.
  static constexpr double steep = 8;

  const Claim& claim_;
  const Reals& gradient_;
  const Differences& differences_;
  Random& random_;
  const std::size_t samples_;
  const bool is_dear_;
  const double typical_;
  double length_ = 0;  ///< Of the steps of a direction.
  std::set<std::size_t> examined_;
  Audit audit_;
};

}  // namespace

Audit audit(const Claim& claim, const Differences& differences, std::int64_t cost, Random& random) {
  return Auditor(claim, differences, cost, random).run();
}

}  // namespace kerndock::tools::check
