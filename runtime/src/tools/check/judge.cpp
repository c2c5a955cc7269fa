#include "tools/check/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "bind/overlap.hpp"
#include "tools/check/reals.hpp"

namespace kerndock::tools::check {
namespace {

using Kind = Fault::Kind;

std::complex<double> to_complex(const schema::Number& number) {
  return std::visit(
      [](auto value) {
        if constexpr (std::is_integral_v<decltype(value)>) {
          return std::complex<double>(static_cast<double>(value));
        } else {
          return std::complex<double>(value);
        }
      },
      number);
}

/// Most have no imaginary part, and there may be many millions.
double magnitude(std::complex<double> value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

/// One output of a case, as each run left it.
class Output {
 public:
  Output(const Case& subject, const schema::Parameter& buffer)
      : hints_(*subject.kernel->hints),
        buffer_(buffer),
        lane_(lane_type(buffer.type)),
        slack_(schema::is_integer(lane_) ? 1 : subject.slack) {}

  /// The first element with a lane that still holds its poison in both runs. A struct may have
  /// padding, so all of it must.
  [[nodiscard]] std::optional<Fault> find_unwritten(std::string_view quiet,
                                                    std::string_view loud) const {
    if (buffer_.role != Role::out || buffer_.dimensions.empty()) return std::nullopt;
    const std::size_t size =
        buffer_.type.element == Element::bytes ? buffer_.type.size : lane_.size;
    for (std::size_t at = 0; at < quiet.size(); at += size) {
      if (!is_all(quiet.substr(at, size), quiet_poison) ||
          !is_all(loud.substr(at, size), loud_poison)) {
        continue;
      }
      return fault(Kind::unwritten, at,
                   "was left unwritten; if that is meant, make it `inout` or `zeroed`");
    }
    return std::nullopt;
  }

  /// `how` says where each of the two came from, with a `{}` for each value.
  [[nodiscard]] std::optional<Fault> compare(
      std::string_view one, std::string_view other, Kind kind,
      fmt::format_string<const std::string&, const std::string&> how) const {
    if (one == other || hints_.ignore.contains(buffer_.name)) return std::nullopt;
    std::array<std::string, 2> in_order;
    if (hints_.any_order.contains(buffer_.name)) {
      one = in_order[0] = sorted(one);
      other = in_order[1] = sorted(other);
    }
    for (std::size_t at = 0; at < one.size(); at += lane_.size) {
      const schema::Number a = schema::load_number(lane_.element, &one[at]);
      const schema::Number b = schema::load_number(lane_.element, &other[at]);
      const bool is_padding =
          buffer_.type.element == Element::bytes && is_all(one.substr(at, 1), quiet_poison);
      if (is_padding || is_close(a, b)) continue;
      const bool may_be_rounding =
          !schema::is_integer(lane_) &&
          std::abs(to_complex(a) - to_complex(b)) < 0.05 * std::abs(to_complex(a));
      return fault(kind, at,
                   text(how, schema::spell_number(a, lane_.element),
                        schema::spell_number(b, lane_.element)) +
                       (may_be_rounding ? " (if that is rounding, raise check.tolerance)" : ""));
    }
    return std::nullopt;
  }

  /// The size of the largest finite value, or of the first that is `enough`.
  [[nodiscard]] double largest_in(std::string_view bytes, double enough = 1) const {
    double largest = 0;
    for (std::size_t at = 0; at < bytes.size() && largest < enough; at += lane_.size) {
      const double size = magnitude(to_complex(schema::load_number(lane_.element, &bytes[at])));
      if (std::isfinite(size)) largest = std::max(largest, size);
    }
    return largest;
  }

  /// Has differences count against the size of these values, if that is below 1. A few values may
  /// be small only because their terms have cancelled, so they get more room, but never enough for
  /// a zero to pass.
  void scale_to(std::string_view bytes) {
    constexpr std::size_t few = 16;
    const double room =
        bytes.size() > few * lane_.size ? 1 : std::clamp(0.25 / tolerance(), 1.0, 100.0);
    const bool is_long = slack_ > 1;
    const double largest = largest_in(bytes, is_long ? HUGE_VAL : 1);
    const double most = is_long ? std::max(largest, 1.0) : 1;
    if (largest != 0) least_scale_ = std::min(room * largest, most);
  }

 private:
  static bool is_all(std::string_view bytes, std::byte poison) {
    return bytes.find_first_not_of(static_cast<char>(poison)) == std::string_view::npos;
  }

  [[nodiscard]] Fault fault(Kind kind, std::size_t offset, std::string_view what) const {
    const auto index = static_cast<std::int64_t>(offset / buffer_.type.size);
    return {kind, text("{}[{}] {}", buffer_.name, index, what), buffer_.name, index};
  }

  [[nodiscard]] double tolerance() const {
    const double usual = hints_.tolerance.value_or(precision_of(lane_.element).tolerance);
    return std::max(usual, std::min(usual * slack_, 0.05));
  }

  [[nodiscard]] bool is_close(const schema::Number& one, const schema::Number& other) const {
    if (one == other) return true;
    if (schema::is_integer(lane_) && !hints_.tolerance) return false;
    const std::complex<double> a = to_complex(one);
    const std::complex<double> b = to_complex(other);
    const double size_of_a = magnitude(a);
    const double size_of_b = magnitude(b);
    if (std::isnan(size_of_a) || std::isnan(size_of_b)) {
      return std::isnan(size_of_a) && std::isnan(size_of_b);
    }
    const double scale = std::max({size_of_a, size_of_b, least_scale_});
    return std::isfinite(scale) && magnitude(a - b) <= tolerance() * scale;
  }

  /// By the first lane's value, and then by bytes.
  [[nodiscard]] std::string sorted(std::string_view bytes) const {
    std::vector<std::pair<double, std::string_view>> elements;
    for (std::size_t at = 0; at < bytes.size(); at += buffer_.type.size) {
      const double value = to_complex(schema::load_number(lane_.element, &bytes[at])).real();
      elements.emplace_back(std::isnan(value) ? INFINITY : value,
                            bytes.substr(at, buffer_.type.size));
    }
    std::sort(elements.begin(), elements.end());
    std::string result;
    for (const auto& [value, element] : elements) result += element;
    return result;
  }

  const schema::CheckHints& hints_;
  const schema::Parameter& buffer_;
  Type lane_;
  double slack_;
  double least_scale_ = 1;
};

/// The first fault that `find` returns for any of the case's outputs.
template <class Find>
std::optional<Fault> find_in_outputs(const Case& subject, const Find& find) {
  for (const schema::Parameter& buffer : subject.signature->parameters) {
    if (!buffer.is_written() || buffer.role == Role::scratch) continue;
    if (std::optional<Fault> fault = find(Output(subject, buffer), buffer)) return fault;
  }
  return std::nullopt;
}

std::optional<Fault> compare_with_first(const Trial& trial, const Outcome& first,
                                        const Outcome& outcome) {
  return find_in_outputs(*trial.subject, [&](const Output& output,
                                             const schema::Parameter& buffer) {
    const std::string& usual = first.outputs[buffer.index];
    const std::string& now = outcome.outputs[buffer.index];
    if (trial.plan.in_place) {
      return output.compare(
          usual, now, Kind::in_place,
          "is {}, but {} when an output shares an input's memory, as in_place allows");
    }
    if (trial.plan.order != Order::forward) {
      return output.compare(usual, now, Kind::order,
                            "depends on the order in which threads run: it is {}, or {}");
    }
    return output.compare(usual, now, Kind::uninitialised,
                          "is {} or {}: it depends on memory that nothing had written yet, on a "
                          "race, or on where the buffers lie");
  });
}

std::optional<Fault> compare_with_example(const Case& subject, const Outcome& outcome) {
  return find_in_outputs(
      subject, [&](const Output& output, const schema::Parameter& buffer) -> std::optional<Fault> {
        const auto expected = subject.expected.find(buffer.name);
        if (expected == subject.expected.end()) return std::nullopt;
        const std::string& got = outcome.outputs[buffer.index];
        if (got.size() == expected->second.bytes.size()) {
          return output.compare(got, expected->second.bytes, Kind::example,
                                "is {}, but the example expects {}");
        }
        return Fault{Kind::example,
                     text("{} has {} values, but the example expects {}", buffer.name,
                          got.size() / expected->second.type.size, expected->second.size()),
                     buffer.name};
      });
}

/// Each `out` with each `in` whose memory it could be.
void add_in_place_trials(const Case& subject, Place place, std::vector<Trial>& trials) {
  const std::unique_ptr<bind::Call> call = subject.bind();
  for (const auto& [written, other] : subject.signature->exclusive) {
    const bool are_there = call->bound[written].bytes != 0 && call->bound[other].bytes != 0;
    if (are_there && bind::are_twins(subject.signature->parameters[written],
                                     subject.signature->parameters[other])) {
      for (const Order order : {Order::forward, Order::reverse}) {
        trials.push_back(
            {&subject, {.place = place, .order = order, .in_place = {{written, other}}}});
      }
    }
  }
}

}  // namespace

std::vector<Trial> trials_of(const Case& subject, bool on_cpu) {
  if (!on_cpu) return {{&subject, {Place::inside}}, {&subject, {Place::misaligned, loud_poison}}};
  std::vector<Trial> trials{{&subject, {.finds_races = true}},
                            {&subject, {Place::at_end, loud_poison}},
                            {&subject, {.order = Order::reverse}},
                            {&subject, {.order = Order::shuffled}},
                            {&subject, {Place::misaligned}}};
  if (subject.kernel->in_place) add_in_place_trials(subject, Place::at_start, trials);
  return trials;
}

std::vector<Trial> unwatched_trials_of(const Case& subject, bool on_cpu) {
  // Only a GPU minds alignment, and only the CPU has guard pages.
  std::vector<Trial> trials = trials_of(subject, on_cpu);
  trials.resize(2);
  if (subject.kernel->in_place) add_in_place_trials(subject, trials.front().plan.place, trials);
  std::erase_if(trials, [](const Trial& trial) { return trial.plan.order != Order::forward; });
  for (Trial& trial : trials) trial.plan.is_watched = trial.plan.finds_races = false;
  return trials;
}

std::optional<Fault> judge(std::span<const Trial> trials, std::span<const Outcome> outcomes) {
  // A race may be no more than what another fault looks like.
  const Outcome* faulty = nullptr;
  for (const Outcome& outcome : outcomes) {
    if (outcome.fault && (faulty == nullptr || faulty->fault->kind == Kind::order)) {
      faulty = &outcome;
    }
  }
  if (faulty != nullptr) return faulty->fault;

  const Case& subject = *trials.front().subject;
  std::optional<Fault> fault =
      find_in_outputs(subject, [&](const Output& output, const schema::Parameter& buffer) {
        return output.find_unwritten(outcomes[0].outputs[buffer.index],
                                     outcomes[1].outputs[buffer.index]);
      });
  // A missing barrier also reads what isn't written yet, but the order is the better clue.
  for (const bool reordered : {true, false}) {
    for (std::size_t i = 1; i < trials.size() && !fault; ++i) {
      const bool is_reordered = trials[i].plan.order != Order::forward && !trials[i].plan.in_place;
      if (is_reordered == reordered) {
        fault = compare_with_first(trials[i], outcomes[0], outcomes[i]);
      }
    }
  }
  return fault ? fault : compare_with_example(subject, outcomes[0]);
}

std::optional<Fault> compare_with_default(const Case& subject, const Outcome& standard,
                                          const Outcome& other) {
  return find_in_outputs(subject, [&](Output output, const schema::Parameter& buffer) {
    const std::string& expected = standard.outputs[buffer.index];
    const std::string& got = other.outputs[buffer.index];
    if (expected != got) output.scale_to(expected);
    return output.compare(expected, got, Kind::wrong, "is {1}, but the default gives {0}");
  });
}

bool is_telling(const Case& subject, const Outcome& outcome) {
  return std::ranges::any_of(subject.signature->parameters, [&](const schema::Parameter& buffer) {
    return buffer.is_written() && !subject.kernel->hints->ignore.contains(buffer.name) &&
           Output(subject, buffer).largest_in(outcome.outputs[buffer.index]) != 0;
  });
}

std::optional<Fault> compare_devices(const Case& subject, const Outcome& cpu, const Outcome& gpu) {
  return find_in_outputs(subject, [&](const Output& output, const schema::Parameter& buffer) {
    // A struct may hold floats, whose last bits differ.
    if (buffer.type.element == Element::bytes) return std::optional<Fault>();
    return output.compare(cpu.outputs[buffer.index], gpu.outputs[buffer.index], Kind::gpu_differs,
                          "is {} on the CPU, but {} on the GPU");
  });
}

}  // namespace kerndock::tools::check
